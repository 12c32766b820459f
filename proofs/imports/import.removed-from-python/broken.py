from distutils.version import LooseVersion

print(LooseVersion)
