import tensorflow as tf

print(tf.train.BytesList(value=["cat".encode("utf-8")]))
