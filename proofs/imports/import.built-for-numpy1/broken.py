import pandas

print(pandas.__name__)
