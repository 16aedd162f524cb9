"""`python -m accuracy`, the same as `accuracy`."""

from accuracy.cli.main import entry

if __name__ == "__main__":
    entry()
