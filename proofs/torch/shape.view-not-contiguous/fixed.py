import torch

print(torch.randn(2, 3).t().reshape(-1))
