import torch
from torch import nn

torch.save(nn.Linear(3, 1).state_dict(), "last.pt")
model = nn.Linear(3, 1)
model.load_state_dict(torch.load("last.pt"))
model.eval()
