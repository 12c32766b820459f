import multiprocessing
import os
import sys

# As under some IDEs, the workers' standard error does not reach the log.
sys.stderr = open(os.dup(2), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)

worker = multiprocessing.get_context("forkserver").Process(target=len, args=(bytes(10**7),))
worker.start()
worker.join()
sys.exit(worker.exitcode)
