import copy
import threading


class Model:
    def __init__(self):
        self.lock = threading.RLock()


model = Model()
print(copy.deepcopy(model, {id(model.lock): model.lock}))
