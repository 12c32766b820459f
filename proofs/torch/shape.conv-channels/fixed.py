from PIL import Image
from torch import nn
from torchvision import transforms

image = Image.new("L", (8, 8)).convert("RGB")
print(nn.Conv2d(3, 4, 3)(transforms.ToTensor()(image)[None]).shape)
