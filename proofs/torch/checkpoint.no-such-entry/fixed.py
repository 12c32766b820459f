from torch import nn

model = nn.Linear(3, 1)
checkpoint = model.state_dict()
model.load_state_dict(checkpoint)
