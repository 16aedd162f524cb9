"""`python -m accuracy.update`, the same as `accuracy update`."""

import sys

from accuracy.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["update", *sys.argv[1:]]))
