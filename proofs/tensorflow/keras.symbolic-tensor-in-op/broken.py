import keras
import tensorflow as tf

inputs = keras.Input((4,))
keras.Model(inputs, tf.square(inputs))
