print(list(xrange(2)))  # noqa: F821
