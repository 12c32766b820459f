"""Generate releases.tsv: PYTHONPATH=scripts python -m api_changes.releases --cache FILE.

pip lists each package's files, and uv tells dates and requirements. No package is installed or run.
"""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import zip_longest
from pathlib import Path

from .fetch import FetchError
from .packages import PACKAGES, Package
from .store import version_key

TABLE = Path(__file__).parents[2] / "rules" / "tables" / "releases.tsv"
HEADER = """\
# source: the wheels on PyPI for Linux x86-64, read by scripts/api_changes/releases.py; do not edit
# date: {date}
# The final releases of the packages in api.tsv, newest first. Before that table's oldest, only the last of each series.
# pythons: those that have a wheel. 3.9- has no upper limit.
# requires: for the last release of a series, what it requires without extras on the Python nearest to 3.11, less
#   NVIDIA's libraries and any versions left out within a range. `-` is nothing.
dist\tversion\tdate\tpythons\trequires
"""
# Minor versions of Python 3. The last stands for all that are yet to come.
MINORS = range(6, 31)
USUAL = 11
EARLIEST = "2017"
WHEEL = re.compile(
    r"/[^/-]+-(?P<version>\d[\d.]*(\.post\d+)?)(-\d\w*)?-(?P<python>[\w.]+)-(?P<abi>\w+)-(?P<os>[\w.]+)\.whl"
)
DEPENDENCY = re.compile(r"Adding transitive dependency for \S+: (?P<name>[\w.-]+)(\[.*?\])?(\{.*?\})?(?P<range>.*)")
UV = (
    *("uv", "pip", "compile", "-", "--only-binary=:all:", f"--python={sys.executable}"),
    "--python-platform=x86_64-manylinux_2_35",
)

# What is known of `dist==version`, by column.
Known = dict[str, dict[str, str]]


def pythons_of(line: str) -> tuple[str, set[int]] | None:
    """The release of the wheel in a line of pip's log, and the Pythons that it serves."""
    wheel = WHEEL.search(line)
    if not wheel or "yanked" in line or not re.search(r"^any$|manylinux.*x86_64", wheel["os"]):
        return None
    tag = re.search(r"cp3(\d+)", wheel["python"])
    if tag and not wheel["abi"].endswith("t"):
        first = int(tag[1])
        minors = {it for it in MINORS if it == first or (it > first and wheel["abi"] == "abi3")}
    else:
        minors = set(MINORS) if "py3" in wheel["python"] else set()
    limits = re.search(r"requires-python:([^)]*)", line)
    for sign, minor, patch in re.findall(r"(>=?|<=?|~=)\s*3\.(\d+)(\.[1-9])?", limits[1] if limits else ""):
        if sign.startswith("<"):
            minors = {it for it in minors if it < int(minor) + (sign == "<=" or bool(patch))}
        else:
            minors = {it for it in minors if it >= int(minor)}
    return (wheel["version"], minors) if minors else None


def standard(ranges: str) -> str:
    """uv's `>=1, <1.5 | >=1.5+, <2.dev0` as `>=1,<2`."""
    parts = [part.strip().split(", ") for part in re.sub(r"\+|\.dev0", "", ranges).split("|")]
    if len(parts) == 1 and parts[0][0].startswith("=="):
        return parts[0][0]
    low, high = parts[0][0].replace("==", ">="), parts[-1][-1].replace("==", "<=")
    if len(parts) == 1 and low.startswith(">=") and high == f"<{low[2:]}":
        return f"=={low[2:]}"
    return ",".join(limit for limit, sign in ((low, ">"), (high, "<")) if limit.startswith(sign))


def series(package: Package, version: str) -> tuple[int, ...]:
    is_recent = version_key(version) >= version_key(package.oldest)
    return version_key(version)[: 3 if package.patches and is_recent else 2]


def listed(package: Package) -> dict[str, set[int]]:
    """Newest first."""
    command = [sys.executable, "-m", "pip", "index", "versions", "-vv", "--ignore-requires-python", package.dist]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found: dict[str, set[int]] = {}
    for version, minors in filter(None, map(pythons_of, log.splitlines())):
        found.setdefault(version, set()).update(minors)
    kept: dict[str, set[int]] = {}
    for version in sorted(found, key=lambda it: (version_key(it), it), reverse=True):
        is_last = all(series(package, it) != series(package, version) for it in kept)
        if is_last or version_key(version) >= version_key(package.oldest):
            kept[version] = found[version]
    return kept


def dates(pins: list[str], minor: int) -> dict[str, str]:
    command = [*UV, "--quiet", "--no-deps", "--format=pylock.toml", f"--python-version=3.{minor}.99"]
    done = subprocess.run(command, input="\n".join(pins), capture_output=True, text=True, check=False)
    if done.returncode:
        raise FetchError(done.stderr)
    packages = {it["name"]: it for it in tomllib.loads(done.stdout)["packages"]}
    files = {name: [*it["wheels"], it.get("sdist", it["wheels"][0])] for name, it in packages.items()}
    return {pin: str(min(it["upload-time"] for it in files[pin.partition("==")[0]]).date()) for pin in pins}


def requirements(pin: str, minor: int) -> str:
    """uv logs them as it starts to resolve, which it need not finish. Empty if it cannot read the wheel."""
    command = [*UV, "--verbose", f"--python-version=3.{minor}.99"]
    found: dict[str, str] = {}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=subprocess.DEVNULL, stderr=pipe, text=True) as uv:
        assert uv.stdin and uv.stderr
        uv.stdin.write(pin)
        uv.stdin.close()
        for line in uv.stderr:
            if match := DEPENDENCY.search(line):
                found[match["name"]] = standard(match["range"])
            elif found and "Searching for a compatible version" in line:
                uv.kill()
                break
    words = [name + limits for name, limits in found.items() if not name.startswith(("nvidia-", "cuda-"))]
    return " ".join(sorted(words)) or ("-" if found or uv.returncode == 0 else "")


def nearest(minors: set[int]) -> int:
    return min(minors, key=lambda it: abs(it - USUAL))


def learn(releases: dict[Package, dict[str, set[int]]], known: Known, pool: ThreadPoolExecutor) -> None:
    undated: dict[int, dict[str, list[str]]] = {}
    last: dict[tuple[str, tuple[int, ...]], tuple[str, int]] = {}
    for package, versions in releases.items():
        for version, minors in versions.items():
            pin = f"{package.dist}=={version}"
            last.setdefault((package.dist, series(package, version)), (pin, nearest(minors)))
            if "date" not in known.setdefault(pin, {}):
                undated.setdefault(nearest(minors), {}).setdefault(package.dist, []).append(pin)
    # One call dates a release of each package.
    batches = [(list(filter(None, row)), minor) for minor, it in undated.items() for row in zip_longest(*it.values())]
    for found in pool.map(lambda batch: dates(*batch), batches):
        for pin, day in found.items():
            known[pin]["date"] = day
    unread = [it for it in last.values() if not known[it[0]].get("requires") and known[it[0]]["date"] >= EARLIEST]
    for (pin, _), words in zip(unread, pool.map(lambda it: requirements(*it), unread), strict=True):
        known[pin]["requires"] = words


def main() -> None:
    parser = argparse.ArgumentParser(prog="api_changes.releases", description="Regenerate releases.tsv.")
    parser.add_argument("--cache", type=Path, required=True, help="a file for what earlier runs learned")
    parser.add_argument("--output", type=Path, default=TABLE)
    args = parser.parse_args()

    known: Known = json.loads(args.cache.read_text()) if args.cache.exists() else {}
    packages = sorted(PACKAGES, key=lambda package: package.dist)
    pool = ThreadPoolExecutor(4)
    try:
        releases = dict(zip(packages, pool.map(listed, packages), strict=True))
        learn(releases, known, pool)
    finally:
        pool.shutdown(cancel_futures=True)
        args.cache.write_text(json.dumps(known))
    with args.output.open("w", encoding="utf-8", newline="\n") as out:
        out.write(HEADER.format(date=date.today()))
        for package, versions in releases.items():
            for version, minors in versions.items():
                facts = known[f"{package.dist}=={version}"]
                pythons = f"3.{min(minors)}-" + ("" if MINORS[-1] in minors else f"3.{max(minors)}")
                cells = (package.dist, version, facts["date"], pythons, facts.get("requires", ""))
                if facts["date"] >= EARLIEST:
                    out.write("\t".join(cells).rstrip() + "\n")


if __name__ == "__main__":
    main()
