import torch
import torch.nn.functional as F

target = torch.tensor([[0], [2]])
print(F.cross_entropy(torch.randn(2, 3), target))
