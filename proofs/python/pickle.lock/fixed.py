import multiprocessing
import threading


class Client:
    def __init__(self):
        self.lock = threading.Lock()

    def fetch(self, key):
        return key


def task(key):
    return Client().fetch(key)


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(task, [1]))
