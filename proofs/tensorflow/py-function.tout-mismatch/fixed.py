import numpy as np
import tensorflow as tf


def load(i):
    return np.zeros(3).astype(np.float32)


print(list(tf.data.Dataset.range(2).map(lambda i: tf.numpy_function(load, [i], tf.float32))))
