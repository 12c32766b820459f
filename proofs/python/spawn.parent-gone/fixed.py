import start


def work():
    print("done")


def main():
    start.run(work)


if __name__ == "__main__":
    main()
