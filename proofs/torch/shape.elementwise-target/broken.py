import torch
import torch.nn.functional as F

target = torch.tensor([0.0, 1.0])
print(F.binary_cross_entropy_with_logits(torch.randn(2, 1), target))
