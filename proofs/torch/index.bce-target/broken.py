import torch
from torch import nn

mask = torch.tensor([255.0, 0.0])
print(nn.BCELoss()(torch.tensor([0.9, 0.2]), mask))
