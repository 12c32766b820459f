import torch
from torch import nn

torch.save(nn.Linear(3, 1).state_dict(), "last.pt")
model = torch.load("last.pt")
model.eval()
