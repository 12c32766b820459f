import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=12, n_layer=1, bos_token_id=1, eos_token_id=1))
model.config.max_length = 6
print(model.generate(torch.tensor([[2, 3]])))
