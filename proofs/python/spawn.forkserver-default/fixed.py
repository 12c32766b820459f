import multiprocessing
import sys


def work():
    print("done")


def main():
    worker = multiprocessing.Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    main()
