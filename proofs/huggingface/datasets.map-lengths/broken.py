from datasets import Dataset

dataset = Dataset.from_dict({"text": ["a b", "c d"]})
dataset.map(lambda rows: {"word": " ".join(rows["text"]).split()}, batched=True)
