from transformers import BertConfig, BertForSequenceClassification

config = BertConfig(vocab_size=9, hidden_size=12, num_hidden_layers=1)
BertForSequenceClassification(config).save_pretrained("model")
BertForSequenceClassification.from_pretrained("model", num_labels=5)
