import multiprocessing
import tempfile
import h5py


class Rows:
    def __init__(self, path):
        self.handle = h5py.File(path, "r")

    def __call__(self, i):
        return self.handle["x"][i]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
        with h5py.File(f"{folder}/rows.h5", "w") as file:
            file["x"] = [1, 2]
        print(pool.map(Rows(f"{folder}/rows.h5"), [0, 1]))
