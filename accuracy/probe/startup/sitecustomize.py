"""Python imports this at start-up. It starts the probe, and then the `sitecustomize` that it would otherwise hide."""

import importlib.machinery
import importlib.util
import os
import sys
from contextlib import suppress
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Not `accuracy.probe`: the trainer may have a package of that name, or another version of ours.
PACKAGE = "_accuracy_probe"


def start_probe(folder: Path) -> None:
    try:
        spec = importlib.util.spec_from_file_location(PACKAGE, HERE.parent / "__init__.py")
        assert spec is not None
        execute(spec)
        importlib.import_module(f"{PACKAGE}.install").install(folder)
    except Exception as error:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            reason = f"it does not run on Python {sys.version.split()[0]} ({error!r})"
            (folder / "unsupported.txt").write_text(reason, encoding="utf-8")


def start_hidden_sitecustomize() -> None:
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != HERE]
    if spec := importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere):
        execute(spec)


def execute(spec: importlib.machinery.ModuleSpec) -> None:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if os.environ.get("ACCURACY_PROBE") and PACKAGE not in sys.modules:
        start_probe(Path(os.environ["ACCURACY_PROBE"]))
    start_hidden_sitecustomize()
