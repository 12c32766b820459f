import numpy as np
from PIL import Image

array = np.ones((4, 4, 3), np.float32)
print(Image.fromarray((array * 255).clip(0, 255).astype(np.uint8)))
