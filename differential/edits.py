#!/usr/bin/env python3
"""Run the scripts of edits.toml on real libraries, apply mldoctor's diffs, and run them again. Needs uv and git."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PYTHON = "3.12"
MOST_ROUNDS = 8
VARIABLES = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "MPLBACKEND": "Agg"}


def environment(folder: Path, version: str, requirements: list[str]) -> Path:
    pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    subprocess.run(["uv", "venv", "-q", "-p", pyenv[-1] if pyenv else version, folder], check=True)
    if requirements:
        subprocess.run(["uv", "pip", "install", "-q", "-p", folder, *requirements], check=True)
    return folder / "bin/python"


def disagreement(case: dict[str, Any], binary: Path, scratch: Path) -> str | None:
    project = scratch / "project"
    project.mkdir()
    script, patch = project / "train.py", scratch / "forward.patch"
    script.write_text(case["script"])

    def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=project, env=VARIABLES, capture_output=True, text=True, check=False)

    expected = None
    if before := case.get("before"):
        expected = run(environment(scratch / "old", before["python"], before["install"]), script)
        if expected.returncode:
            return f"it fails on the old releases:\n{expected.stderr}"
    python = environment(scratch / "new", PYTHON, case["install"])
    for done in range(MOST_ROUNDS):
        patch.unlink(missing_ok=True)
        result = run(binary, "run", "--format", "patch", "--output", patch, "--", python, script)
        if result.returncode == 0:
            if expected and result.stdout != expected.stdout:
                return f"it printed\n{expected.stdout}and now prints\n{result.stdout}"
            return None if done else "it needs no edit"
        if run("git", "apply", patch).returncode:
            return f"no diff applies to\n{script.read_text()}{result.stderr}"
    return "the edits do not end"


def untried(cases: list[dict[str, Any]]) -> list[str]:
    """The old names of the table that no script holds."""
    rows = [
        line.split("\t") for line in (HERE / "../rules/tables/edits.tsv").read_text().splitlines() if line[0] != "#"
    ]
    scripts = "".join(case["script"] for case in cases)
    return [old for _, olds, new, *_ in rows[1:] for old in olds.split() if new and not re.search(rf"\b{old}", scripts)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--bin", type=Path, default=HERE / "../target/release/mldoctor")
    args = parser.parse_args()
    cases = tomllib.loads((HERE / "edits.toml").read_text())["case"]
    if unknown := set(args.names) - {case["name"] for case in cases}:
        parser.error(f"there is no case {', '.join(sorted(unknown))}")
    failures = untried(cases)
    for old in failures:
        print(f"no script uses {old}")
    for case in cases:
        if not args.names or case["name"] in args.names:
            with tempfile.TemporaryDirectory() as scratch:
                problem = disagreement(case, args.bin.resolve(), Path(scratch))
            print(f"{case['name']}: {problem or 'agrees'}", flush=True)
            failures += [problem] if problem else []
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
