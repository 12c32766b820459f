from torch import nn

state = nn.ModuleDict({"body": nn.Linear(3, 3), "fc": nn.Linear(3, 10)}).state_dict()
nn.ModuleDict({"body": nn.Linear(3, 3), "fc": nn.Linear(3, 2)}).load_state_dict(state, strict=False)
