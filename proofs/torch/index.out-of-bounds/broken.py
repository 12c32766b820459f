import torch

GRID, IMAGE = 13, 416
centres = torch.tensor([[150.0, 208.0]])
mask = torch.zeros(GRID, GRID)
column, row = (centres * GRID).long().t()
mask[row, column] = 1
