import re

import pandas as pd
from lightgbm import LGBMRegressor

x = pd.DataFrame({"size: [cm]": range(50)})
x.columns = [re.sub(r"\W+", "_", str(name)) for name in x.columns]
LGBMRegressor(n_estimators=1, n_jobs=1).fit(x, list(range(50)))
