import numpy as np
from PIL import Image

array = np.ones((4, 4, 3), np.float32)
print(Image.fromarray(array))
