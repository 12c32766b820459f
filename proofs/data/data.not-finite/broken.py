import pandas as pd
from sklearn.linear_model import Ridge

frame = pd.DataFrame({"x": [1, None, 3], "y": [1, 2, 3]})
print(Ridge().fit(frame[["x"]], frame["y"]))
