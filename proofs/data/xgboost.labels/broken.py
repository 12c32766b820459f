from xgboost import XGBClassifier

y = [1, 2, 3]
XGBClassifier(n_estimators=1, n_jobs=1).fit([[0], [1], [2]], y)
