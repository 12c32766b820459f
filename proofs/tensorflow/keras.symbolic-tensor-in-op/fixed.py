import keras

inputs = keras.Input((4,))
keras.Model(inputs, keras.ops.square(inputs))
