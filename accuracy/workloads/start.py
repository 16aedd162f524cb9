"""The file that Paddle's launcher runs: `start.py MODULE [FLAG...]` calls that workload's `main`.

The interpreter that trains need not have this package installed. Putting the package's parent on
PYTHONPATH would also expose the checker's own Paddle, and so test the wrong build; the package is
loaded by its location instead.
"""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

# These start the workers, and decide themselves how much of Paddle to import.
LAUNCHERS = ("launcher", "forking", "fork_server")


def main() -> None:
    load_package()
    module, *flags = sys.argv[1:]
    if module not in LAUNCHERS:
        import_frameworks()
    run_workload(module, flags)


def import_frameworks() -> None:
    from accuracy.workloads import shortcuts

    shortcuts.import_frameworks()
    importlib.import_module("accuracy.workloads.cpu.gpu_build").install_if_on_cpu()


def run_workload(module: str, flags: Sequence[str]) -> None:
    from accuracy.workloads.errors import InputError

    try:
        importlib.import_module(f"accuracy.workloads.{module}").main(flags)
    except InputError as error:
        sys.exit(f"error: {error}")


def load_package() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec = importlib.util.spec_from_file_location("accuracy", here.parent / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"no accuracy package at {here.parent}")
    sys.modules["accuracy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["accuracy"])


if __name__ == "__main__":
    main()
