from peft import LoraConfig, get_peft_model
from transformers import BertConfig, BertModel

model = BertModel(BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1))
get_peft_model(model, LoraConfig(target_modules=["q_proj", "v_proj"]))
