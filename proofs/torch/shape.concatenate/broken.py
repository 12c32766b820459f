import torch
import torch.nn.functional as F

x = torch.randn(1, 1, 31, 31)
print(torch.cat([x, F.interpolate(F.max_pool2d(x, 2), scale_factor=2)], dim=1).shape)
