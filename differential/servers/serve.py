"""The loop of the scripts beside it, which run in another program's environment and answer `programs.ask`."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any


def serve(attempt: Callable[..., object]) -> None:
    """Answer each question with what `attempt` raises in the question's folder, or with null."""
    # Whatever the program prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for line in sys.stdin:
        question: dict[str, Any] = json.loads(line)
        os.chdir(question.pop("folder"))
        try:
            attempt(**question)
            refusal = None
        except Exception as error:
            refusal = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        print(json.dumps(refusal), file=answers, flush=True)
