import math
import pickle


class Scaler:
    def __init__(self):
        self.backend = math


print(pickle.dumps(Scaler()), math.pi)
