#!/usr/bin/env python3
"""Give the same files to mldoctor and to the programs that will read them, and list disagreements."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from cases import ROOT, Case, recorded, saved_host

CONSUMERS = sorted(path.stem for path in (ROOT / "differential" / "consumers").glob("[a-z]*.py"))


def our_verdict(binary: Path, case: Case, scratch: Path, rules: tuple[str, ...] | None) -> tuple[int, str]:
    machine: list[str | Path] = ["--no-host"]
    if case.interpreter:
        machine = ["--python", case.interpreter]
    elif case.python:
        machine = ["--host", saved_host(case.python, scratch)]
    command = [binary, "check", "--format", "json", *machine, "--", case.path]
    done = subprocess.run(command, cwd=case.folder, env=os.environ | case.variables, capture_output=True, text=True)
    findings = json.loads(done.stdout or "{}").get("findings", [])
    findings = [finding for finding in findings if rules is None or finding["rule"] in rules]
    errors = [f"{finding['rule']}: {finding['title']}" for finding in findings if finding["severity"] == "error"]
    code = 0 if done.returncode == 1 and rules and not errors else done.returncode
    return code, "; ".join(errors) or done.stderr.strip() or "accepts"


def cases_for(name: str, consumer: ModuleType, folders: list[Path], scratch: Path) -> Iterator[Case]:
    yield from recorded(name, scratch)
    if hasattr(consumer, "built_cases"):
        yield from consumer.built_cases(scratch)
    for folder in folders if hasattr(consumer, "files") else []:
        yield from consumer.files(folder.resolve())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("consumers", nargs="*", metavar="PROGRAM", help=", ".join(CONSUMERS))
    parser.add_argument("--files", type=Path, nargs="+", default=[], metavar="FOLDER", help="also judge these")
    parser.add_argument("--bin", type=Path, default=ROOT / "target" / "release" / "mldoctor")
    args = parser.parse_args()
    if unknown := set(args.consumers) - set(CONSUMERS):
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    total = 0
    for name in args.consumers or CONSUMERS:
        consumer = importlib.import_module(f"consumers.{name}")
        count = refused = wrong = 0
        with tempfile.TemporaryDirectory() as scratch:
            for case in cases_for(name, consumer, args.files, Path(scratch)):
                # mldoctor goes first, as some programs leave caches behind or repair what they read.
                code, ours = our_verdict(args.bin.resolve(), case, Path(scratch), getattr(consumer, "RULES", None))
                theirs = consumer.judge(case)
                refuses = theirs is not None
                count, refused = count + 1, refused + refuses
                if code != refuses or case.recorded_refusal == (not refuses):
                    wrong += 1
                    stale = " (not as recorded)" if case.recorded_refusal == (not refuses) else ""
                    print(f"{name}: {case.name}\n  theirs{stale}: {theirs or 'accepts'}\n  ours, exit {code}: {ours}")
        print(f"{name}: {count} cases, {refused} refused, {wrong} disagreements", flush=True)
        total += wrong
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
