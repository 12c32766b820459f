import torch
import torch.distributed as dist
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.used, self.spare = nn.Linear(2, 1), nn.Linear(2, 1)

    def forward(self, x):
        return self.used(x)


dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
net = Net()
net.spare.requires_grad_(False)
model = nn.parallel.DistributedDataParallel(net)
for _ in range(2):
    model(torch.ones(1, 2)).sum().backward()
dist.destroy_process_group()
