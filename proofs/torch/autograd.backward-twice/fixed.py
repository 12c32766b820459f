import torch
from torch import nn

cell, hidden = nn.GRUCell(2, 2), torch.zeros(1, 2)
for _ in range(2):
    hidden = cell(torch.ones(1, 2), hidden.detach())
    hidden.sum().backward()
