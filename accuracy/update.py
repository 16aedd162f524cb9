"""`python -m accuracy.update`, the same as `accuracy update`."""

from accuracy.cli.main import entry

if __name__ == "__main__":
    entry("update")
