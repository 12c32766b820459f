import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(vocab_size=100, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0))
pad_id = 100  # a token added to the tokenizer
model.resize_token_embeddings(101)
print(model(torch.tensor([[5, 17, pad_id]])).logits.shape)
