import keras
import numpy as np

model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Conv2D(2, 3)])
image = np.ones((8, 8, 3))
image = np.expand_dims(image, axis=0)
model.predict(image)
