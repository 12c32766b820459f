from torch import nn

state = nn.DataParallel(nn.Linear(3, 1)).state_dict()
state = {k.removeprefix("module."): v for k, v in state.items()}
nn.Linear(3, 1).load_state_dict(state)
