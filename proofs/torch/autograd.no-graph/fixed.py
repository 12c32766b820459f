import torch
import torch.nn.functional as F
from torch import nn

logits = nn.Linear(3, 2)(torch.ones(1, 3))
F.cross_entropy(logits, torch.tensor([1])).backward()
