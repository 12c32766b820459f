"""What the judges of requirement files share."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from cases import Case

RULES = (
    "pins.not-a-requirement",
    "pins.option-refused",
    "pins.include-broken",
    "pins.path-missing",
    "pins.hash-missing",
    "pins.encoding",
)
"""The others speak of resolving, which these judges leave out."""


def requirement_files(folder: Path, python: str | None = None) -> Iterator[Case]:
    for path in sorted(folder.rglob("*.txt")):
        if path.is_file() and ("requirement" in path.stem.lower() or path.parent.name == "requirements"):
            yield Case(str(path), path.parent, path.name, python=python, settings={"levels": 4})


def from_any_folder(case: Case, refusal: Callable[[Path, Path], str | None]) -> str | None:
    """Paths in a file start at the working folder, and a project does not say which that is meant to be."""
    folders = [case.folder, *case.folder.parents][: case.settings.get("levels", 1)]
    refusals = (refusal(folder, case.folder / case.path) for folder in folders)
    first = next(refusals)
    return first if first and all(refusals) else None


def write_wheels(folder: Path) -> Path:
    """Empty wheels of `demo` and `other`, the same bytes each time, so that records can hold their hashes."""
    folder.mkdir(exist_ok=True)
    for name in ("demo", "other"):
        files = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }
        with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
            for file, text in files.items():
                wheel.writestr(zipfile.ZipInfo(f"{name}-1.0.dist-info/{file}"), text)
    return folder
