import torch
from torch import nn

model = nn.Linear(3, 1).half()
optimizer, scaler = torch.optim.SGD(model.parameters()), torch.amp.GradScaler("cpu")
with torch.autocast("cpu", dtype=torch.float16):
    loss = model(torch.ones(2, 3)).sum()
scaler.scale(loss).backward()
scaler.step(optimizer)
