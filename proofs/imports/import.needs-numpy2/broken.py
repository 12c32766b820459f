import pickle

# How NumPy 2 names the function that rebuilds an array.
print(pickle.loads(b"cnumpy._core.multiarray\n_reconstruct\n."))
