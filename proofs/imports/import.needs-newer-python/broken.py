from typing import Self

print(Self)
