import pandas as pd

rows = pd.DataFrame({"a": [1]})
print(pd.concat([rows, rows]))
