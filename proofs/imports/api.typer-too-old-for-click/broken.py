import typer


def train(shuffle: bool = True) -> None:
    print(shuffle)


typer.run(train)
