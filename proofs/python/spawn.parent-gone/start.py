"""Start a worker in Windows' order: the process first, and only then the pickling of its work."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Process, reduction, resource_tracker, spawn
from multiprocessing.context import set_spawning_popen


def run(target):
    theirs, ours = os.pipe()
    tracker = resource_tracker.getfd()
    worker = subprocess.Popen(
        spawn.get_command_line(pipe_handle=theirs, tracker_fd=tracker), pass_fds=[theirs, tracker]
    )
    set_spawning_popen(worker)
    # The parent's own error is left out, as it is when only the worker's log is at hand.
    with open(ours, "wb") as pipe, suppress(AttributeError):
        reduction.dump(spawn.get_preparation_data("worker"), pipe)
        reduction.dump(Process(target=target), pipe)
    sys.exit(worker.wait())
