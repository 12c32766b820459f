from sklearn.metrics import root_mean_squared_error

print(root_mean_squared_error)
