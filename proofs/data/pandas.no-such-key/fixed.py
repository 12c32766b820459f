import pandas as pd

labels = pd.Series([7, 8, 9])[1:]
print(labels.iloc[0])
