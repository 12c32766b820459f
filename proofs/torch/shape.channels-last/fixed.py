import torch
from torch import nn

x = torch.randn(2, 16, 16, 3)
print(nn.Conv2d(3, 4, 3)(x.permute(0, 3, 1, 2)).shape)
