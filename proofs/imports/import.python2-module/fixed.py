import pickle

print(pickle.__name__)
