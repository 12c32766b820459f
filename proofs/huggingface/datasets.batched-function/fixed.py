from datasets import Dataset

dataset = Dataset.from_dict({"text": ["A", "B"]})
print(dataset.map(lambda batch: {"text": [text.lower() for text in batch["text"]]}, batched=True))
