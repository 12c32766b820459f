import torch
from argparse import Namespace

torch.save({"args": Namespace(lr=0.1)}, "last.pt")
print(torch.load("last.pt"))
