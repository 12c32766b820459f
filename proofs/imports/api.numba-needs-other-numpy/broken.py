import numba

print(numba.__name__)
