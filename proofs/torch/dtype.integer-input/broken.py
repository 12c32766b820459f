import torch
from torch import nn

image = torch.zeros(1, 3, 8, 8, dtype=torch.uint8)
print(nn.Conv2d(3, 4, 3)(image).shape)
