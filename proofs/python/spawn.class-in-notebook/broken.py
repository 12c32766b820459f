from torch.utils.data import DataLoader


class Squares:
    def __len__(self):
        return 4

    def __getitem__(self, i):
        return i * i


if __name__ == "__main__":
    print(list(DataLoader(Squares(), num_workers=1, multiprocessing_context="spawn")))
