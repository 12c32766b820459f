import torchvision

print(torchvision.__name__)
