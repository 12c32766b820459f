from torch import nn

state = nn.Linear(3, 1).state_dict()
model = nn.Linear(3, 1, device="meta")
model.load_state_dict(state, assign=True)
print(model.to("cpu"))
