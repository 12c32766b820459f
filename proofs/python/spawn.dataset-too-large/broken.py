import multiprocessing
import resource
import sys
import tempfile
from pathlib import Path

SIZE = 400 << 20


def work(samples):
    print(len(samples))


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(SIZE)
        resource.setrlimit(resource.RLIMIT_AS, (SIZE * 3 // 2, SIZE * 3 // 2))  # room for one copy only
        samples = Path(file.name).read_bytes()
        worker = multiprocessing.get_context("spawn").Process(target=work, args=(samples,))
        worker.start()
        worker.join()
        sys.exit(worker.exitcode)
