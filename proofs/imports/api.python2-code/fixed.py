print(list(range(2)))
