import tensorflow as tf


def folder(path):
    return path.split("/")[0]


print(tf.py_function(folder, ["cats/1.png"], tf.string))
