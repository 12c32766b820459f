batches = (n for n in range(2))
print(batches.next())
