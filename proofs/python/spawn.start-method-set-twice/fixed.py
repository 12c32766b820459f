import multiprocessing

if __name__ == "__main__":
    multiprocessing.Lock()
    multiprocessing.set_start_method("spawn", force=True)
