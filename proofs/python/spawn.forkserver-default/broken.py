import multiprocessing
import sys


def main():
    def work():
        print("done")

    worker = multiprocessing.Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    main()
