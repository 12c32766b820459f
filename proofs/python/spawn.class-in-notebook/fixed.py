from torch.utils.data import DataLoader
from my_data import Squares

if __name__ == "__main__":
    print(list(DataLoader(Squares(), num_workers=1, multiprocessing_context="spawn")))
