"""`python -m accuracy.check`, the same as `accuracy check`."""

import sys

from accuracy.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["check", *sys.argv[1:]]))
