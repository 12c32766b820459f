import tensorflow as tf

print(tf.keras.layers.LSTM(2)(tf.keras.Input((3, 4))))
