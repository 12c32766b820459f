import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(n_embd=12, n_layer=1))
model.generate(torch.ones(1, 30, dtype=torch.long), max_new_tokens=2)
