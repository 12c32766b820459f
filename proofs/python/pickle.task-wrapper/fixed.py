import sys
import threading

from joblib import Parallel, delayed

# A job runner that logs only the last exception, without the one that caused it.
sys.excepthook = lambda kind, error, _: print(f"{kind.__name__}: {error}", file=sys.stderr)
lock = threading.Lock()


def square(n):
    with lock:
        return n * n


print(Parallel(n_jobs=2, prefer="threads")(delayed(square)(n) for n in range(4)))
