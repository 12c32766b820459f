import torch
import torch.nn.functional as F

x = torch.randn(2, 4, 5)
print(F.cross_entropy(x.flatten(1), torch.tensor([0, 1])))
