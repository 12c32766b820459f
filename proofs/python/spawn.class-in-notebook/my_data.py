class Squares:
    def __len__(self):
        return 4

    def __getitem__(self, i):
        return i * i
