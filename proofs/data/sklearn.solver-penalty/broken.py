from sklearn.linear_model import LogisticRegression

model = LogisticRegression(l1_ratio=1, solver="lbfgs")
model.fit([[0], [1]], [0, 1])
