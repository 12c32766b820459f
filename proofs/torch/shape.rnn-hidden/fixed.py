import torch
from torch import nn

x = torch.randn(3, 5, 4)
print(nn.GRU(4, 6, batch_first=True)(x, torch.zeros(1, x.size(0), 6))[0].shape)
