import math
import pickle


class Scaler:
    def __init__(self):
        self.backend = math

    def __getstate__(self):
        return {**self.__dict__, "backend": None}


print(pickle.dumps(Scaler()), math.pi)
