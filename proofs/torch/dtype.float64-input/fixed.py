import numpy as np
import torch
from torch import nn

print(nn.Linear(3, 1)(torch.from_numpy(np.ones((2, 3))).float()))
