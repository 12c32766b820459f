import pickle
import tempfile

with tempfile.NamedTemporaryFile() as file:
    print(pickle.load(file))
