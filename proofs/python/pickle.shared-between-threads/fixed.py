import threading
from concurrent.futures import ThreadPoolExecutor
from tokenizers import Tokenizer, models, pre_tokenizers

tokenizer = Tokenizer(models.WordLevel({"a": 0}, unk_token="a"))
tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
lock = threading.Lock()


def encode(length):
    with lock:
        tokenizer.enable_truncation(length)
        return tokenizer.encode_batch(["a " * 2000] * 20)


with ThreadPoolExecutor(4) as pool:
    print(len(list(pool.map(encode, range(500, 520)))))
