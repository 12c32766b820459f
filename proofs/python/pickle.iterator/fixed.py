import pickle

classes = {"cat": 0, "dog": 1}
print(pickle.dumps({"names": list(classes.keys())}))
