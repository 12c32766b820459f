import torch
import torch.nn.functional as F
from torch import nn

logits = nn.Linear(3, 2)(torch.ones(1, 3))
F.mse_loss(logits.argmax(1).float(), torch.ones(1)).backward()
