import tensorflow as tf


def folder(path):
    return path.numpy().decode().split("/")[0]


paths = tf.data.Dataset.from_tensor_slices(["cats/1.png"])
print(list(paths.map(lambda path: tf.numpy_function(folder, [path], tf.string))))
