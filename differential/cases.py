"""The files that mldoctor and another program are both asked about."""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RECORDS = ROOT / "fixtures" / "verdicts"


@dataclass
class Case:
    name: str
    folder: Path
    """The working folder of both."""
    path: str
    recorded_refusal: bool | None = None
    python: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    interpreter: Path | None = None
    """The environment that mldoctor examines. Without one it judges the files alone."""


def recorded(consumer: str, scratch: Path) -> Iterator[Case]:
    record = RECORDS / f"{consumer}.toml"
    suite = tomllib.loads(record.read_text()) if record.exists() else {"case": []}
    for number, case in enumerate(suite["case"]):
        folder = scratch / f"{consumer}-{number}"
        for name, content in (suite.get("files", {}) | case.get("files", {})).items():
            write(folder, name, content)
        yield Case(case["name"], folder, case["check"], "refused" in case, case.get("python"), case.get("with", {}))


def write(folder: Path, name: str, content: str | bool | dict[str, str]) -> None:
    if content is False:
        return
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    match content:
        case str():
            path.write_bytes(content.replace("{folder}", str(folder)).encode())
        case {"latin1": text}:
            path.write_bytes(text.encode("latin-1"))
        case {"utf16": text}:
            path.write_bytes(f"\ufeff{text}".encode("utf-16-le"))
        case {"copy": source}:
            path.write_bytes((RECORDS / source).read_bytes())
        case {"link": target}:
            path.symlink_to(target)
        case _:
            raise ValueError(f"{name} has no content of a known kind")


def saved_host(python: str, scratch: Path) -> Path:
    """A saved report of a machine with that Python."""
    path = scratch / f"python-{python}.json"
    if not path.exists():
        report = json.loads((ROOT / "fixtures" / "reports" / "workstation.json").read_text())
        report["facts"]["python"]["version"]["value"] = f"{python}.0"
        path.write_text(json.dumps(report))
    return path
