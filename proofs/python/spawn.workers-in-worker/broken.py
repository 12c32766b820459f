import multiprocessing


def outer(n):
    with multiprocessing.Pool(1) as pool:
        return pool.map(abs, range(n))


if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(list(pool.map(outer, [2])))
