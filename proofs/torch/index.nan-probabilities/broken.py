import torch

logits = torch.tensor([300.0, 200.0], dtype=torch.float16) * 300
print(torch.multinomial(logits.softmax(0), 1))
