import pkg_resources

print(pkg_resources.__name__)
