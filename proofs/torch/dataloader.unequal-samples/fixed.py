import functools
import torch
from torch import nn
from torch.utils.data import DataLoader

samples = [torch.ones(3), torch.ones(5)]
pad = functools.partial(nn.utils.rnn.pad_sequence, batch_first=True)
print(list(DataLoader(samples, batch_size=2, collate_fn=pad)))
