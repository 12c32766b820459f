"""Prints what an interpreter knows of itself, as NUL-separated `key=value` records.

Run with -S, so that no .pth file or sitecustomize executes. It has to parse on Python 2, and imports little.
"""

import sys

sys.path[:] = [entry for entry in sys.path if entry]

import os  # noqa: E402
import site  # noqa: E402

# A base interpreter may be asked on behalf of a venv.
sys.executable = sys.argv[1] or sys.executable

facts = [("executable", sys.executable), ("version", ".".join(map(str, sys.version_info[:3])))]
facts += [("build", sys.version), ("bits", "64" if sys.maxsize > 2**32 else "32")]
if hasattr(sys, "implementation"):
    import _imp

    # What the site module would have done in a venv.
    sees_system = True
    folder = os.path.dirname(os.path.abspath(sys.executable))
    for config in (os.path.join(folder, "pyvenv.cfg"), os.path.join(os.path.dirname(folder), "pyvenv.cfg")):
        if os.path.isfile(config):
            sys.prefix = sys.exec_prefix = os.path.dirname(folder)
            with open(config, "rb") as lines:
                for key, _, value in (line.lower().partition(b"=") for line in lines):
                    if key.strip() == b"include-system-site-packages":
                        sees_system = value.strip() == b"true"
            break

    # The site module of virtualenv before version 20 has neither function.
    if hasattr(site, "getsitepackages"):
        own = site.getsitepackages([sys.prefix, sys.exec_prefix])
        user = [site.getusersitepackages()] if sees_system and not sys.flags.no_user_site else []
        system = site.getsitepackages([sys.base_prefix, sys.base_exec_prefix]) if sees_system else []
    else:
        own, user, system = [os.path.join(os.path.dirname(os.__file__), "site-packages")], [], []
    sites = user + own if sys.prefix == sys.base_prefix else own + user + system

    facts += [("implementation", sys.implementation.name), ("prefix", sys.prefix), ("base_prefix", sys.base_prefix)]
    facts += [("stdlib", os.path.dirname(os.__file__)), ("machine", os.uname().machine if hasattr(os, "uname") else "")]
    facts += [("path", entry) for entry in sys.path]
    facts += [("site", entry) for entry in sites] + [("user_site", entry) for entry in user]
    facts += [("suffix", suffix) for suffix in _imp.extension_suffixes()]
    facts += [("builtin", name) for name in sys.builtin_module_names]
    facts += [("frozen", name) for name in getattr(_imp, "_frozen_module_names", list)() if "." not in name]

reply = "\0".join(["", "mldoctor"] + [key + "=" + value for key, value in facts] + ["end", ""])
with os.fdopen(1, "wb") as out:
    out.write(reply.encode("utf-8", "replace"))
