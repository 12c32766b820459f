import tensorboardX

print(tensorboardX.__name__)
