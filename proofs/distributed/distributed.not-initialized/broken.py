import torch.distributed as dist

print(dist.get_world_size())
