import torch.distributed as dist

print(dist.get_world_size() if dist.is_initialized() else 1)
