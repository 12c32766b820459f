from sklearn.preprocessing import OneHotEncoder

OneHotEncoder(sparse_output=False)
