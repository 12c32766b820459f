import multiprocessing
from fugashi import Tagger


class Splitter:
    def __init__(self):
        self.tagger = Tagger()

    def __call__(self, text):
        return [word.surface for word in self.tagger(text)]


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(Splitter(), ["猫がいる"]))
