"""Has pip read a requirement file as `pip install -r` does, and stops before it fetches or builds anything."""

import json
import logging
import os
import sys
from typing import Any

from pip._internal.commands import create_command  # type: ignore[import-not-found,unused-ignore]
from pip._internal.req.req_install import check_invalid_constraint_type  # type: ignore[import-not-found,unused-ignore]
from pip._internal.utils.misc import is_installable_dir  # type: ignore[import-not-found,unused-ignore]
from pip._internal.vcs.versioncontrol import is_url  # type: ignore[import-not-found,unused-ignore]


class Remote(Exception):
    """An included file is not on this machine."""


def refusal(path: str) -> str | None:
    command: Any = create_command("install", isolated=True)
    options, _ = command.parse_args(["--no-index", "--no-cache-dir", "-r", path])
    with command.main_context():
        session = command.get_default_session(options)
        for scheme in ("http://", "https://"):
            session.get_adapter(scheme).send = refuse_to_fetch
        requirements = command.get_requirements([], options, command._build_package_finder(options, session), session)
    for requirement in requirements:
        link = requirement.link
        if requirement.constraint:
            if problem := check_invalid_constraint_type(requirement):
                return str(problem)
        elif link and requirement.match_markers():
            if not is_url(link.url):
                return f"{link.url} is no address"
            if link.is_file and not (os.path.isfile(link.file_path) or is_installable_dir(link.file_path)):
                return f"there is nothing to install at {link.file_path}"
    return None


def refuse_to_fetch(*_: object, **__: object) -> None:
    raise Remote


def main() -> None:
    logging.disable()
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for line in sys.stdin:
        folder, path = json.loads(line)
        os.chdir(folder)
        try:
            answer = refusal(path)
        except Remote:
            answer = None
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
