"""transformers, on a model's folder."""

from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case

SERVER = Path(__file__).parent.parent / "servers" / "load_model.py"


def interpreter() -> Path:
    return programs.python("3.12", "transformers", "torch")


def ask(folder: Path, path: str | None) -> str | None:
    refusal: str | None = programs.ask(interpreter(), SERVER, {"folder": str(folder), "path": path})
    return refusal


def judge(case: Case) -> str | None:
    return None if case.settings.get("is_its_own") else ask(case.folder, case.path)


def built_cases(scratch: Path) -> Iterator[Case]:
    """Every architecture as transformers itself builds it, which is sound and too large to load."""
    folder = interpreter().parent.parent / "architectures"
    if not (folder / "complete").exists():
        folder.mkdir(exist_ok=True)
        assert ask(folder, None) is None
        (folder / "complete").touch()
    for weights in sorted(folder.glob("*/model.safetensors")):
        yield Case(weights.parent.name, folder, weights.parent.name, settings={"is_its_own": True})


def files(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.rglob("config.json")):
        if b'"model_type"' in path.read_bytes():
            yield Case(str(path.parent), path.parent, ".")
