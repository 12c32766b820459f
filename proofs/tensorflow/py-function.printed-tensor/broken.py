import numpy as np
import tensorflow as tf


def load(path):
    return np.load(str(path))


np.save("clip.npy", np.zeros(3))
paths = tf.data.Dataset.from_tensor_slices(["clip.npy"])
print(list(paths.map(lambda path: tf.py_function(load, [path], tf.float64))))
