from torch.utils.data import DataLoader

if __name__ == "__main__":
    print(
        list(
            DataLoader(
                range(4), collate_fn=lambda batch: sum(batch) * 2, num_workers=1, multiprocessing_context="spawn"
            )
        )
    )
