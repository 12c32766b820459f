import cv2
import numpy as np

cv2.imwrite("cat.png", np.zeros((4, 4, 3), np.uint8))
print(cv2.cvtColor(cv2.imread("cat.jpg"), cv2.COLOR_BGR2RGB).shape)
