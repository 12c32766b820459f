import torch
from torch import nn

out, _ = nn.LSTM(3, 4)(torch.randn(5, 3))
print(nn.Linear(4, 1)(out).shape)
