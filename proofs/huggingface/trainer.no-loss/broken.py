from datasets import Dataset
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

model = BertForSequenceClassification(BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1))
dataset = Dataset.from_dict({"input_ids": [[1, 2], [3, 4]], "target": [0, 1]})
Trainer(model, TrainingArguments("out", max_steps=1, use_cpu=True), train_dataset=dataset).train()
