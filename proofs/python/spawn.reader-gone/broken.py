import multiprocessing


def read(pipe):
    pipe.close()


if __name__ == "__main__":
    theirs, ours = multiprocessing.Pipe(duplex=False)
    reader = multiprocessing.get_context("spawn").Process(target=read, args=(theirs,))
    reader.start()
    theirs.close()
    reader.join(timeout=5)
    ours.send("batch")
    reader.join()
