import torch
from argparse import Namespace

torch.save({"args": Namespace(lr=0.1)}, "last.pt")
torch.serialization.add_safe_globals([Namespace])
print(torch.load("last.pt"))
