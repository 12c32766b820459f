from importlib import import_module

from serve import serve

safetensors = import_module("safetensors")


def load(path: str) -> None:
    with safetensors.safe_open(path, "numpy"):
        pass


serve(load)
