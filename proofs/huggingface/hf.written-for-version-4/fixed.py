import torch
from transformers import BertConfig, BertModel, PreTrainedModel


class Scorer(PreTrainedModel):
    config_class = BertConfig

    def __init__(self, config):
        super().__init__(config)
        self.head = torch.nn.Linear(config.hidden_size, 1)
        self.post_init()


BertModel(BertConfig(vocab_size=8, hidden_size=12, num_hidden_layers=1)).save_pretrained("tiny")
print(Scorer.from_pretrained("tiny"))
