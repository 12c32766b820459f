import tensorflow as tf

weight = tf.Variable(1.0)
with tf.GradientTape() as tape:
    prediction = weight * 2
    loss = (prediction - 1) ** 2
tf.keras.optimizers.SGD().apply_gradients([(tape.gradient(loss, weight), weight)])
