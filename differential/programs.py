"""Installs and starts the programs that mldoctor is compared with."""

import atexit
import functools
import hashlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any

HOME = Path(os.environ.get("MLDOCTOR_TOOLS", Path.home() / ".cache" / "mldoctor-tools")) / "differential"
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}


@functools.cache
def python(version: str, *requirements: str) -> Path:
    """The interpreter of an environment with these packages, which is built once."""
    folder = HOME / f"{version}-{hashlib.sha256(' '.join(requirements).encode()).hexdigest()[:12]}"
    if not (folder / "complete").exists():
        pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
        base = pyenv[-1] if pyenv else subprocess.check_output(["uv", "python", "find", version], text=True).strip()
        subprocess.run([base, "-m", "venv", "--clear", "--without-pip", folder], check=True)
        if requirements:
            subprocess.run(["uv", "pip", "install", "-q", "-p", folder, *requirements], check=True)
        (folder / "complete").touch()
    return folder / "bin" / "python"


@functools.cache
def _server(interpreter: Path, script: Path) -> "subprocess.Popen[str]":
    variables = os.environ | OFFLINE
    server = subprocess.Popen([interpreter, script], stdin=-1, stdout=-1, text=True, env=variables)
    atexit.register(server.kill)
    return server


def ask(interpreter: Path, script: Path, question: Any) -> Any:
    """Put a question to a script that answers each line of JSON with another, and so imports only once."""
    server = _server(interpreter, script)
    assert server.stdin and server.stdout
    print(json.dumps(question), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())
