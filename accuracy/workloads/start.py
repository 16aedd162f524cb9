"""The file that Paddle's launcher runs: `start.py MODULE [FLAG...]` calls that workload's `main`.

The interpreter that trains need not have this package installed. Putting the package's parent on
PYTHONPATH would also expose the checker's own Paddle, and so test the wrong build; the package is
loaded by its location instead.
"""

import atexit
import gc
import importlib
import importlib.util
import os
import sys
from pathlib import Path


def main() -> None:
    if not os.environ.get("ACCURACY_STOCK_START"):
        # The collector would search Paddle's modules for garbage again and again, and once more at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("accuracy", here.parent / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"no accuracy package at {here.parent}")
    sys.modules["accuracy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["accuracy"])

    from accuracy.workloads.errors import InputError
    from accuracy.workloads.startup import import_paddlenlp_lightly

    import_paddlenlp_lightly()
    try:
        importlib.import_module(f"accuracy.workloads.{sys.argv[1]}").main(sys.argv[2:])
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
