#!/usr/bin/env python3
"""Prove rules: the broken script fails, `explain` names the rule, and the fixed script passes.

The folders mirror those of rules/. In them, each is named after a rule, and holds
broken.py and fixed.py (or .sh) and proof.toml:

    environment = "torch"          environments/torch.txt: "# python 3.12", then pinned requirements
    fixed-environment = "other"    where the fix is an install; fixed.py may then be left out
    command = ["torchrun", "{script}"]    instead of python or sh; the environment is first on PATH
    variables = { NAME = "value" }        for both runs; fixed-variables adds to the second
    survives = true                the broken script warns or hangs, rather than exiting with an error
    timeout = 60                   seconds for each run

A first line of "# python 3.12 no-deps" installs just the pins, so that they may conflict; "# conda" takes them
from conda-forge. Needs uv, and for the latter micromamba.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

PROOFS = Path(__file__).resolve().parent
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "WANDB_MODE": "disabled",
    "YOLO_OFFLINE": "true",
}


def environment(name: str, home: Path) -> Path:
    """Build the environment, unless it was built from the same pins before."""
    recipe, folder = PROOFS / "environments" / f"{name}.txt", home / name
    pins, stamp = recipe.read_text(), folder / "pins.txt"
    if stamp.exists() and stamp.read_text() == pins:
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    kind = pins.splitlines()[0].split()[1:]
    if kind == ["conda"]:
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "-f", recipe], check=True)
    else:
        pyenv = sorted(Path.home().glob(f".pyenv/versions/{kind[1]}.*/bin/python"))
        subprocess.run(["uv", "venv", "-q", "-p", pyenv[-1] if pyenv else kind[1], folder], check=True)
        no_deps = ["--no-deps"] if "no-deps" in kind else []
        subprocess.run(["uv", "pip", "install", "-q", *no_deps, "-p", folder, "-r", recipe], check=True)
    stamp.write_text(pins)
    return folder


def run(proof: Path, spec: dict[str, Any], side: str, home: Path) -> tuple[int | None, bytes]:
    """Return the exit code, which is None after a timeout, and the output."""
    fixed = side == "fixed"
    prefix = environment(spec.get("fixed-environment" if fixed else "", spec["environment"]), home)
    script = next(proof.glob(f"{side}.*"), None) or next(proof.glob("broken.*"))
    command = spec.get("command", ["sh" if script.suffix == ".sh" else "python", "{script}"])
    variables = {
        **os.environ,
        **OFFLINE,
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": str(prefix),
        **spec.get("variables", {}),
        **spec.get("fixed-variables" if fixed else "", {}),
    }
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        shutil.copytree(proof, scratch, dirs_exist_ok=True)
        words = [word.replace("{script}", script.name) for word in command]
        child = subprocess.Popen(
            words, cwd=scratch, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        with suppress(subprocess.TimeoutExpired):
            child.wait(spec.get("timeout", 600))
        code = child.returncode
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        log.seek(0)
        return code, log.read()


def flaw(proof: Path, binary: str, home: Path) -> str | None:
    spec = tomllib.loads((proof / "proof.toml").read_text())
    code, output = run(proof, spec, "broken", home)
    if code in (0, None) and not spec.get("survives"):
        return f"the broken script {'passed' if code == 0 else 'hung'}{tail(output)}"
    if (rule := first_rule(output, binary)) != proof.name:
        return f"explain named {rule}{tail(output)}"
    code, output = run(proof, spec, "fixed", home)
    if code != 0 or first_rule(output, binary) == proof.name:
        return f"the fixed script did not pass{tail(output)}"
    return None


def first_rule(output: bytes, binary: str) -> str | None:
    report = subprocess.run([binary, "explain", "--no-host", "--format", "json"], input=output, capture_output=True)
    findings = json.loads(report.stdout)["findings"] if report.stdout else []
    return findings[0]["rule"] if findings else None


def tail(output: bytes) -> str:
    return "".join(f"\n    {line[:300]}" for line in output.decode(errors="replace").splitlines()[-15:])


def main() -> int:
    target = PROOFS.parent / "target"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prefixes", nargs="*", help="prove only the rules whose ids start with these")
    parser.add_argument("--bin", default=str(target / "release" / "mldoctor"))
    parser.add_argument("--environments", type=Path, default=target / "proof-environments")
    parser.add_argument("--environment", action="append", help="prove only the rules that break in this one")
    parser.add_argument("--sample", type=int, metavar="COUNT", help="prove only so many; each commit picks others")
    parser.add_argument("--list-environments", action="store_true", help="print the names for --environment as JSON")
    args = parser.parse_args()
    proofs = sorted(spec.parent for spec in PROOFS.glob("*/*/proof.toml"))
    proofs = [proof for proof in proofs if proof.name.startswith(tuple(args.prefixes or [""]))]
    needs = {proof: tomllib.loads((proof / "proof.toml").read_text())["environment"] for proof in proofs}
    if args.list_environments:
        print(json.dumps(sorted(set(needs.values()))))
        return 0
    proofs = [proof for proof in proofs if not args.environment or needs[proof] in args.environment]
    if args.sample:
        commit = subprocess.run(["git", "rev-parse", "HEAD"], cwd=PROOFS, capture_output=True).stdout
        proofs = random.Random(commit).sample(proofs, min(args.sample, len(proofs)))
    proven = 0
    for proof in proofs:
        problem = flaw(proof, args.bin, args.environments.resolve())
        proven += problem is None
        print(f"FAILED {proof.name}: {problem}" if problem else f"proven {proof.name}", flush=True)
    print(f"{proven} of {len(proofs)} proven")
    return 0 if proofs and proven == len(proofs) else 1


if __name__ == "__main__":
    sys.exit(main())
