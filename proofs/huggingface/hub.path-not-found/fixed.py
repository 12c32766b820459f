import os

from transformers import AutoConfig, BertConfig

BertConfig().save_pretrained("runs/1/final")
AutoConfig.from_pretrained(os.path.abspath("runs/1/final"))
