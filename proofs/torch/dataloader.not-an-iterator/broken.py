from torch.utils.data import DataLoader

loader = DataLoader(range(4), batch_size=2)
print(loader[0])
