import tensorflow as tf


def double(x):
    return x.numpy() * 2


print(list(tf.data.Dataset.range(2).map(double)))
