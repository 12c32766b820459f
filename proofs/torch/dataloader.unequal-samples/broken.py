import torch
from torch.utils.data import DataLoader

samples = [torch.ones(3), torch.ones(5)]
print(list(DataLoader(samples, batch_size=2)))
