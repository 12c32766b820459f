import yaml

print(yaml.load("rate: 1"))
