"""Runs import statements as if from their own files. It runs in the user's Python, from 3.6 on."""

import json
import os
import sys


def main() -> None:
    with open(os.path.splitext(__file__)[0] + ".json", encoding="utf-8") as file:
        statements = json.load(file)
    del sys.path[0]
    for path, line, code in statements:
        exec(compile("\n" * (line - 1) + code, path, "exec"), {"__name__": "imports"})


main()
