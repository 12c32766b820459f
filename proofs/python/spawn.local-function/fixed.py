import functools
from torch.utils.data import DataLoader


def collate(batch, scale):
    return sum(batch) * scale


if __name__ == "__main__":
    print(
        list(
            DataLoader(
                range(4), collate_fn=functools.partial(collate, scale=2), num_workers=1, multiprocessing_context="spawn"
            )
        )
    )
