import resource
import torch
from torch.utils.data import DataLoader

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    print(len([batch for batch in DataLoader(torch.ones(400, 2), num_workers=1)]))
