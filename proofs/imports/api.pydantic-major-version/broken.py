from pydantic import BaseSettings

print(BaseSettings)
