import tensorflow as tf

labels = tf.constant([1, 0])
labels = tf.cast(labels, tf.float32)
print(tf.constant([0.5, 0.5]) * labels)
