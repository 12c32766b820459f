import cv2
import numpy as np

contours, hierarchy = cv2.findContours(np.eye(4, dtype=np.uint8), cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)[-2:]
