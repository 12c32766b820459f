import tensorflow as tf


def folder(path):
    return path.numpy().decode("utf-8").split("/")[0]


print(tf.py_function(folder, ["cats/1.png"], tf.string))
