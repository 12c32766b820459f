import tensorflow as tf


def load(i):
    image = tf.py_function(lambda: tf.zeros([8, 8, 3]), [], tf.float32)
    return tf.image.resize(image, [4, 4])


print(list(tf.data.Dataset.range(1).map(load)))
