from sklearn.preprocessing import LabelEncoder
from xgboost import XGBClassifier

y = [1, 2, 3]
y = LabelEncoder().fit_transform(y)
XGBClassifier(n_estimators=1, n_jobs=1).fit([[0], [1], [2]], y)
