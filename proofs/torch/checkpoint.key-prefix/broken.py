from torch import nn

state = nn.DataParallel(nn.Linear(3, 1)).state_dict()
nn.Linear(3, 1).load_state_dict(state)
