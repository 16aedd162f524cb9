"""`python -m accuracy`, the same as `accuracy`."""

import sys

from accuracy.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
