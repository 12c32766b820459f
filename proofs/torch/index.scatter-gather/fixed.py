import torch

scores, labels = torch.randn(2, 3), torch.tensor([2, -100])
keep = labels != -100
print(scores.gather(1, labels.masked_fill(~keep, 0)[:, None])[keep])
