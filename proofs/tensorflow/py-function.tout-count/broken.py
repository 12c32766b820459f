import numpy as np
import tensorflow as tf


def load(i):
    return np.zeros(3), i


print(list(tf.data.Dataset.range(2).map(lambda i: tf.numpy_function(load, [i], [tf.float64]))))
