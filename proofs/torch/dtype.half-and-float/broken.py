import torch
from torch import nn

model = nn.Linear(3, 1).bfloat16()
print(model(torch.ones(2, 3)))
