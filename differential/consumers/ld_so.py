"""glibc's loader, as Python imports an extension that needs `libdemo.so`."""

import functools
import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import programs
from cases import Case

SOURCES = {
    "module": """
        void *PyModuleDef_Init(void *), demo_resume(void);
        static struct { long base[5]; const char *name; long rest[8]; } definition = {{1L << 30}, "fast"};
        void *PyInit_fast(void) { demo_resume(); return PyModuleDef_Init(&definition); }""",
    "new": "void demo_start(void) {} void demo_resume(void) {}",
    "old": "void demo_start(void) {}",
    "outer": "void inner(void); void demo_resume(void) { inner(); }",
    "inner": "void inner(void) {}",
    "program": "void demo_resume(void) {} int main(void) { return 0; }",
}


@dataclass
class Layout:
    name: str
    files: dict[str, str]
    """What is at each path below the module's folder: a key of `content`."""
    flags: str = ""
    variables: dict[str, str] = field(default_factory=dict)
    """`{site}` is the module's folder, and `{up}` leads from any folder to the root."""


def rpath(folders: str) -> str:
    return f"-Wl,--disable-new-dtags,-rpath,{folders}"


def runpath(folders: str) -> str:
    return f"-Wl,--enable-new-dtags,-rpath,{folders}"


def layouts() -> Iterator[Layout]:
    machine, here, path = platform.machine(), runpath("$ORIGIN/a"), {"LD_LIBRARY_PATH": "{site}/a"}
    good = {"a/libdemo.so": "new"}
    # Which of these count depends on the machine, so both sides are asked about all.
    levels = [f"glibc-hwcaps/x86-64-v{level}" for level in (2, 3, 4, 9)]
    for below in [*levels, "glibc-hwcaps", "tls", "haswell", machine, f"tls/{machine}"]:
        yield Layout(f"only in {below}", {f"a/{below}/libdemo.so": "new"}, here)
        yield Layout(f"an old copy in {below}", good | {f"a/{below}/libdemo.so": "old"}, variables=path)
    both = {f"a/{levels[0]}/libdemo.so": "old", f"a/{levels[1]}/libdemo.so": "new"}
    yield Layout("the higher level wins", both, here)
    yield Layout("a level that is switched off", both, here, {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})
    for token, values in {
        "$LIB": ["lib", "lib64", f"lib/{machine}-linux-gnu", "$LIB"],
        "${LIB}": ["lib64", f"lib/{machine}-linux-gnu"],
        "$PLATFORM": [machine, "haswell"],
        "$LIBS": ["$LIBS"],
    }.items():
        for value in values:
            there = {f"{value}/libdemo.so": "new"}
            yield Layout(f"{token} in RUNPATH as {value}", there, runpath(f"$ORIGIN/{token}"))
            yield Layout(f"{token} in the variable as {value}", there, "", {"LD_LIBRARY_PATH": "{site}/" + token})
    for value in ["$ORIGIN/{up}{site}/a", "${ORIGIN}/{up}{site}/a", "$ORIGIN/a", "/none;{site}/a", "{site}/a/", ""]:
        yield Layout(f"LD_LIBRARY_PATH={value}", good, variables={"LD_LIBRARY_PATH": value})
    for value in ["", ":", "/none:", "."]:
        yield Layout(f"the working folder and `{value}`", {"../libdemo.so": "new"}, "", {"LD_LIBRARY_PATH": value})
        yield Layout(f"the working folder and RUNPATH `{value}`", {"../libdemo.so": "new"}, runpath(value))
    for value in ["{site}/a/libdemo.so", "$ORIGIN/{up}{site}/a/libdemo.so", "/none.so {site}/a/libdemo.so", "/none.so"]:
        yield Layout(f"LD_PRELOAD={value}", good, variables={"LD_PRELOAD": value})
    for first in ["old", "text", "empty", "32-bit", "other processor", "folder", "broken link", "program", "closed"]:
        yield Layout(
            f"{first} comes first", {"a/libdemo.so": first, "b/libdemo.so": "new"}, runpath("$ORIGIN/a:$ORIGIN/b")
        )
    for name, search in {"RPATH": rpath, "RUNPATH": runpath}.items():
        yield Layout(
            f"{name} and the variable", {"a/libdemo.so": "old", "b/libdemo.so": "new"}, search("$ORIGIN/b"), path
        )
        yield Layout(f"{name} handed down", {"a/libdemo.so": "outer", "a/libinner.so": "inner"}, search("$ORIGIN/a"))
    for flags in ["", "-Wl,-z,nodefaultlib"]:
        yield Layout(f"a system library {flags}", good, f"{here} -Wl,--no-as-needed -lresolv {flags}")


@functools.cache
def compiled(build: Path, source: str, flags: str) -> bytes:
    kind = ["-pie", "-rdynamic"] if source == "program" else ["-shared"]
    output = build / {"new": "libdemo.so", "inner": "libinner.so"}.get(source, "output")
    command = ["cc", *kind, "-fPIC", "-x", "c", "-", "-L", str(build), "-o", str(output), *flags.split()]
    subprocess.run(command, input=SOURCES[source], text=True, check=True)
    return output.read_bytes()


def content(build: Path, kind: str) -> bytes:
    new = compiled(build, "new", "-Wl,-soname,libdemo.so")
    match kind:
        case "new":
            return new
        case "text" | "empty":
            return b"INPUT(libdemo.so.1)\n" * 9 if kind == "text" else b""
        case "32-bit":
            return new[:4] + b"\1" + new[5:]
        case "other processor":
            return new[:18] + b"\x15" + new[19:]
        case "closed":
            return compiled(build, "new", "-Wl,-soname,libdemo.so,-z,nodlopen")
        case "outer":
            compiled(build, "inner", "")
            return compiled(build, "outer", "-linner")
        case _:
            return compiled(build, kind, "")


def built_cases(scratch: Path) -> Iterator[Case]:
    build = scratch / "build"
    build.mkdir()
    for number, layout in enumerate(layouts()):
        site = scratch / f"loader-{number}" / "site"
        site.mkdir(parents=True)
        for name, kind in layout.files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            if kind == "folder":
                (site / name).mkdir()
            elif kind == "broken link":
                (site / name).symlink_to("nowhere")
            else:
                (site / name).write_bytes(content(build, kind))
        (site / "fast.so").write_bytes(compiled(build, "module", f"-ldemo {layout.flags}"))
        (site.parent / "train.py").write_text("import fast\n")
        variables = {"LD_LIBRARY_PATH": "", "PYTHONPATH": str(site)} | layout.variables
        variables = {key: it.replace("{site}", str(site)).replace("{up}", "../" * 32) for key, it in variables.items()}
        yield Case(layout.name, site.parent, "train.py", variables=variables, interpreter=programs.python("3.12"))
        shutil.rmtree(site.parent)


def judge(case: Case) -> str | None:
    command = [str(case.interpreter), "-B", case.path]
    done = subprocess.run(command, cwd=case.folder, env=os.environ | case.variables, capture_output=True, text=True)
    return (done.stderr.strip() or f"exit {done.returncode}").splitlines()[-1] if done.returncode else None
