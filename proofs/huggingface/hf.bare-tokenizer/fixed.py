from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

words = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
print(PreTrainedTokenizerFast(tokenizer_object=words)("a"))
