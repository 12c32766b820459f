from tokenizers import Tokenizer, models
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

words = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, chat_template="{{ messages[0].content }}")
model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=12, n_layer=1, bos_token_id=1, eos_token_id=1))
messages = [{"role": "user", "content": "a"}]
inputs = tokenizer.apply_chat_template(messages, return_dict=True, return_tensors="pt")
print(model.generate(**inputs, max_new_tokens=1))
