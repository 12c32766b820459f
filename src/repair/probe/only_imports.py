"""Stands in for a script, and runs it only as far as its imports. It runs in the user's Python, from 3.6 on."""

import ast
import json
import os
import sys


def main() -> None:
    with open(os.path.splitext(__file__)[0] + ".json", encoding="utf-8") as file:
        script, line = json.load(file)
    with open(script, "rb") as source:
        tree = ast.parse(source.read(), script)
    end = sum(statement.lineno <= line for statement in tree.body)
    while end < len(tree.body) and isinstance(tree.body[end], (ast.Import, ast.ImportFrom)):
        end += 1
    del tree.body[end:]
    sys.argv[0], sys.path[0] = script, os.path.dirname(os.path.realpath(script))
    exec(compile(tree, script, "exec"), {"__name__": "__main__", "__file__": script})


main()
