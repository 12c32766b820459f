from sklearn.preprocessing import OneHotEncoder

OneHotEncoder(sparse=False)
