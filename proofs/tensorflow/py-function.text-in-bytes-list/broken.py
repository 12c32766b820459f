import tensorflow as tf

print(tf.train.BytesList(value=["cat"]))
