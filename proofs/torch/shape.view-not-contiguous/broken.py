import torch

print(torch.randn(2, 3).t().view(-1))
