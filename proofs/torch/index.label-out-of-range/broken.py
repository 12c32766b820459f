import torch
import torch.nn.functional as F

labels = torch.tensor([1, 3, 5])
print(F.cross_entropy(torch.randn(3, 5), labels))
