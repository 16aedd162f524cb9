"""`python -m accuracy.check`, the same as `accuracy check`."""

from accuracy.cli.main import entry

if __name__ == "__main__":
    entry("check")
