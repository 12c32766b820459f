import datasets

datasets.Dataset.from_dict({"text": ["a"]}).save_to_disk("saved")
print(datasets.load_from_disk("saved"))
