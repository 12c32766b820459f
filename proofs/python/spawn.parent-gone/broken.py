import start


def main():
    def work():
        print("done")

    start.run(work)


if __name__ == "__main__":
    main()
