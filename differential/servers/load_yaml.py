from importlib import import_module
from pathlib import Path

from serve import serve

yaml = import_module("yaml")


def load(path: str, loader: str = "CSafeLoader") -> None:
    yaml.load(Path(path).read_text(encoding="utf-8"), getattr(yaml, loader))


serve(load)
