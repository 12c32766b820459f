import transformers

print(transformers.__name__)
