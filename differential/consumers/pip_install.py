"""pip, reading a requirement file. With `with.resolve`, a whole dry run against two empty wheels."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case

from consumers import _installers

RULES = _installers.RULES


def files(folder: Path) -> Iterator[Case]:
    return _installers.requirement_files(folder)


def judge(case: Case) -> str | None:
    python = programs.python("3.12", "pip==26.3.1")
    if case.settings.get("resolve"):
        wheels = _installers.write_wheels(case.folder / "wheels")
        install = ["--isolated", "install", "--dry-run", "--no-index", "--no-cache-dir", "--only-binary", ":all:"]
        command = [str(python), "-m", "pip", *install, "-f", str(wheels), "-r", case.path]
        done = subprocess.run(command, cwd=case.folder, capture_output=True, text=True)
        return done.stderr.strip() if done.returncode else None

    def refusal(folder: Path, path: Path) -> str | None:
        answer: str | None = programs.ask(python, Path(__file__).with_name("_pip_server.py"), [str(folder), str(path)])
        return answer

    return _installers.from_any_folder(case, refusal)
