from datasets import Dataset

dataset = Dataset.from_dict({"text": ["A", "B"]})
print(dataset.map(lambda row: {"text": row["text"].lower()}, batched=True))
