import keras
import numpy as np

model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(3, activation="softmax")])
model.compile("sgd", loss="sparse_categorical_crossentropy")
model.fit(np.ones((3, 4)), np.arange(3))
