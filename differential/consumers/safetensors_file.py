"""The safetensors library, on one file."""

from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case

SERVER = Path(__file__).parent.parent / "servers" / "load_safetensors.py"


def judge(case: Case) -> str | None:
    question = {"folder": str(case.folder), "path": case.path}
    refusal: str | None = programs.ask(programs.python("3.12", "safetensors", "numpy"), SERVER, question)
    return refusal


def files(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.rglob("*.safetensors")):
        yield Case(str(path), path.parent, path.name)
