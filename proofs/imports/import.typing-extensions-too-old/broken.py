from typing_extensions import TypeIs

print(TypeIs)
