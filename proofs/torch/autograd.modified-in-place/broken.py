import torch

x = torch.randn(3, requires_grad=True)
out = x.relu()
out += x
out.sum().backward()
