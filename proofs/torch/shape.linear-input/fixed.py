import torch
from torch import nn

features = nn.Conv2d(3, 4, 3)(torch.randn(2, 3, 12, 12)).flatten(1)
print(nn.Linear(400, 10)(features).shape)
