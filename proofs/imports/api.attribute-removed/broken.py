import pandas as pd

rows = pd.DataFrame({"a": [1]})
print(rows.append(rows))
