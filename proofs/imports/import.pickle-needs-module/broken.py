import pickle

# How scikit-learn before 1.4 names the loss of a gradient boosting model.
print(pickle.loads(b"csklearn.ensemble._gb_losses\nBinomialDeviance\n."))
