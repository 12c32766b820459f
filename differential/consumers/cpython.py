"""CPython judges scripts. Each is compiled as `python FILE` would, and none of it runs."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import programs
from cases import Case

RULES = ("python.does-not-parse",)
USUAL = "3.11"
# A script is read by another tokeniser than compile() uses. The tracer ends the process before its first line.
COMPILE = """
import ctypes, os, sys
path = os.fsencode(sys.argv[1])
libc = ctypes.CDLL(None)
libc.fopen.restype = ctypes.c_void_p
script = ctypes.c_void_p(libc.fopen(path, b"rb"))
sys.settrace(lambda frame, *_: os._exit(0) if frame.f_code.co_filename == sys.argv[1] else None)
ctypes.pythonapi.PyRun_SimpleFileExFlags(script, path, 0, None)
os._exit(1)
"""


def judge(case: Case) -> str | None:
    if case.path.endswith(".ipynb"):
        command = ["-c", "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))", case.path]
    else:
        command = ["-c", COMPILE, case.path]
    python = programs.python(case.python or USUAL)
    done = subprocess.run([python, "-I", "-W", "ignore", *command], cwd=case.folder, capture_output=True)
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2] if done.returncode else None


def files(folder: Path) -> Iterator[Case]:
    for path in sorted(folder.rglob("*.py")):
        if path.is_file():
            yield Case(str(path), path.parent, path.name, python=USUAL)
