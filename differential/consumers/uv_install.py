"""uv, reading a requirement file in a dry run with no network, no cache and no Git."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case

from consumers import _installers

RULES = _installers.RULES
PAST_READING = re.compile(
    r"No solution found|Network connectivity is disabled|Git executable not found|Building source distributions"
    r"|Failed to resolve requirements from `(build-system.requires|setup.py)`"
)
"""It has accepted the file, and stops only for want of what it may not fetch or build."""


def files(folder: Path) -> Iterator[Case]:
    # The saved machine, which a Python version asks for, installs with uv.
    return _installers.requirement_files(folder, python="3.12")


def judge(case: Case) -> str | None:
    python = programs.python("3.12", "uv==0.13.15")

    def refusal(folder: Path, path: Path) -> str | None:
        with tempfile.TemporaryDirectory() as scratch:
            install = ["pip", "install", "--dry-run", "--offline", "--no-build", "--no-config", "--cache-dir", scratch]
            wheels = _installers.write_wheels(Path(scratch) / "wheels")
            command = [str(python.with_name("uv")), *install, "-p", str(python), "-f", str(wheels), "-r", str(path)]
            variables = {"PATH": scratch, "UV_NO_WRAP": "1"}
            done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        # It takes `git@host:name.git` for a repository in the working folder.
        is_absent = any(not Path(it).exists() for it in re.findall(r"@ file://(\S+\.git)`", done.stderr))
        return done.stderr.strip() if done.returncode and (is_absent or not PAST_READING.search(done.stderr)) else None

    return _installers.from_any_folder(case, refusal)
