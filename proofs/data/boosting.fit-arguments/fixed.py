from xgboost import XGBRegressor

x, y = [[0], [1], [2]], [0, 1, 2]
XGBRegressor(n_jobs=1, early_stopping_rounds=2).fit(x, y, eval_set=[(x, y)])
