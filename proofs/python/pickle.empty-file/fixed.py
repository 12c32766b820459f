import pickle
import tempfile
from pathlib import Path

with tempfile.NamedTemporaryFile() as file:
    Path(file.name).write_bytes(pickle.dumps({"step": 1}))
    print(pickle.load(file))
