from torch.utils.data import DataLoader


def main():
    print(list(DataLoader(range(4), num_workers=1, multiprocessing_context="spawn")))


main()
