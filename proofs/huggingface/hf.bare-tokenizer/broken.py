from tokenizers import Tokenizer, models

words = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
print(words("a"))
