from collections.abc import Mapping

print(Mapping)
