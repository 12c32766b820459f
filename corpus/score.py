#!/usr/bin/env python3
"""Score `mldoctor explain` on labelled logs. README.md has the labels and the grades."""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from collections import Counter
from enum import IntEnum
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
Table = dict[str, Any]


class Grade(IntEnum):
    WRONG = 0
    MISSED = 1
    LOCATED = 2
    SOLVED = 3
    UNSTUCK = 4


def mentions(patterns: list[str], text: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def unwrapped(text: str) -> str:
    return "".join(text.replace("│", "").split())


def grade(label: Table, findings: list[Table]) -> Grade:
    if label["kind"] == "healthy":
        return Grade.WRONG if any(finding["severity"] == "error" for finding in findings) else Grade.UNSTUCK
    if not findings or findings[0]["severity"] == "info":
        return Grade.MISSED
    finding = findings[0]
    quoted = unwrapped("".join(evidence["text"] for evidence in finding["evidence"][:3]))
    if not any(unwrapped(root) in quoted for root in label["root"]):
        return Grade.WRONG if finding["rule"] else Grade.MISSED

    advice = [fix for fix in finding["fixes"] if fix["kind"] != "avoid"]
    fixes = [" ".join(filter(None, [fix["text"], fix["command"], fix["code"]])) for fix in advice]
    # Advice beyond what a person reads earns nothing, so that padding cannot raise the score.
    first, whole = "".join(fixes[:1])[:500], " ".join([finding["cause"] or "", *fixes])[:1800]
    if mentions(label.get("never", []), first):
        return Grade.WRONG
    if label["kind"] == "app":
        return Grade.LOCATED
    if mentions(label["answer"], first):
        return Grade.UNSTUCK
    if finding["rule"] and mentions(label["answer"], whole):
        return Grade.SOLVED
    return Grade.WRONG if finding["rule"] and finding["confidence"] == "certain" else Grade.LOCATED


def explain(binary: Path, log: Path) -> list[Table]:
    done = subprocess.run([binary, "explain", "--no-host", "--format", "json", log], capture_output=True, timeout=60)
    if done.returncode not in (0, 1):
        sys.exit(f"mldoctor exited with {done.returncode} on {log}: {done.stderr.decode(errors='replace')}")
    findings: list[Table] = json.loads(done.stdout)["findings"]
    return findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE / "logs")
    parser.add_argument("--bin", type=Path, default=HERE.parent / "target" / "release" / "mldoctor")
    args = parser.parse_args()
    labels = sorted(args.folder.rglob("*.toml"))
    if not labels or not args.bin.is_file():
        parser.error(f"there is no {args.bin}; build it first" if labels else f"{args.folder} holds no labels")

    reached, possible, fallen = Counter[str](), Counter[str](), 0
    for path in labels:
        label = tomllib.loads(path.read_text(encoding="utf-8"))
        findings = explain(args.bin, path.with_suffix(".log"))
        got = grade(label, findings)
        best = Grade.LOCATED if label["kind"] == "app" else Grade.UNSTUCK
        for step in Grade.LOCATED, Grade.SOLVED, Grade.UNSTUCK:
            if label["kind"] != "healthy" and step <= best:
                possible[step.name] += 1
                reached[step.name] += got >= step
        possible["WRONG"] += 1
        reached["WRONG"] += got == Grade.WRONG
        if got < Grade[label.get("reaches", best.name).upper()]:
            fallen += 1
            print(f"{path.stem}: {got.name.lower()}, by {findings[0]['rule'] if findings else 'no finding'}")
    print(", ".join(f"{name.lower()} {reached[name]}/{total}" for name, total in possible.items()))
    return int(fallen > 0)


if __name__ == "__main__":
    sys.exit(main())
