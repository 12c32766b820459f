import multiprocessing
import sys

if __name__ == "__main__":

    def work():
        print("done")

    worker = multiprocessing.get_context("spawn").Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
