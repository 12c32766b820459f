import keras


def double(x):
    return 2 * x


keras.Sequential([keras.Input((4,)), keras.layers.Activation(double)]).save("model.keras")
keras.models.load_model("model.keras", custom_objects={"double": double})
