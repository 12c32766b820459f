import tensorflow as tf

labels = tf.constant([1, 0])
print(tf.constant([0.5, 0.5]) * labels)
