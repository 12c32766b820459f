from datasets import Dataset

dataset = Dataset.from_dict({"label": ["a", "b"] * 4})
dataset = dataset.class_encode_column("label")
print(dataset.train_test_split(0.5, stratify_by_column="label"))
