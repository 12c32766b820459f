import torch
from torch import nn
from torch.utils.data import DataLoader

for batch in DataLoader(torch.randn(5, 3), batch_size=2, drop_last=True):
    nn.BatchNorm1d(3)(batch)
