"""Launch a run of the base so that it takes nothing from the change, and find out afterwards whether it did."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from accuracy.base import imports
from accuracy.base.checkout import Checkout
from accuracy.suite.load import PACKAGE
from accuracy.suite.run import Run

BYTECODE = "bytecode"
# It stands between the guard and the run's command, since the guard must stay the checker's own code.
# A script that replaces PYTHONPATH loses imports.py. Its Python then leaves the bytecode of every module that it
# imports under the prefix, by the path of the source, which tells us where its modules came from.
START = f"""
unset PYTHONDONTWRITEBYTECODE
export PYTHONPATH=$1${{PYTHONPATH:+:$PYTHONPATH}} PYTHONPYCACHEPREFIX=$1/{BYTECODE}
exec "${{@:2}}"
"""
# The launch sets these itself.
NOT_INHERITED = ("PWD", "ACCURACY_PYTHON", "ACCURACY_LOG_DIR", "ACCURACY_PACKAGE")


class Isolation:
    def __init__(self, checkout: Checkout, changed: Sequence[Path]) -> None:
        self._checkout, self._changed = checkout, changed
        # The probe is part of the checker, which reads its records, even where it lies in the working tree.
        self._kept = [checkout.scratch, PACKAGE / "probe"]

    def moved(self, run: Run) -> Run:
        """Return the run with every path into the working tree leading to the base's files."""
        checkout, spec = self._checkout, run.spec
        inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        variables = {name: value for name, value in inherited.items() if checkout.moved_text(value) != value}
        # In this project's own repository, or one that holds a copy, the built-in workloads are the code under test.
        if checkout.holds(PACKAGE) and (checkout.moved(PACKAGE) / "workloads").is_dir():
            variables["ACCURACY_PACKAGE"] = str(PACKAGE)
        cwd = checkout.moved(run.cwd)
        if cwd.is_relative_to(checkout.tree):
            cwd.mkdir(parents=True, exist_ok=True)  # The check may have been started in a folder that is new.
        update = {
            "cwd": str(cwd),
            "script": spec.script and str(checkout.moved(run.home / spec.script)),
            "command": spec.command and list(map(checkout.moved_text, spec.command)),
            "logs": list(map(checkout.moved_text, spec.logs)),
            "env": {name: checkout.moved_text(value) for name, value in (variables | spec.env).items()},
        }
        prefix = ["bash", "-c", START, "base", str(self._write_sitecustomize(run))]
        return replace(run, spec=spec.model_copy(update=update), prefix=prefix)

    def leak(self, run: Run) -> str | None:
        """Say how a run that has ended got hold of the change's version of a file, if it did."""
        for used, has_missed_imports in self._used_elsewhere(run):
            for name in self._changed:
                if name.name == used.name and self._is_the_changes(used, name):
                    remedy = _remedy(used != self._checkout.root / name, has_missed_imports)
                    return f"it used {used}, which is the change's version of {name}. {remedy}"
        return None

    def _folder(self, run: Run) -> Path:
        return self._checkout.scratch / "runs" / run.name

    def _write_sitecustomize(self, run: Run) -> Path:
        folder = self._folder(run)
        folder.mkdir(parents=True)
        shutil.copyfile(imports.__file__, folder / "sitecustomize.py")
        settings = {
            "root": str(self._checkout.root),
            "tree": str(self._checkout.tree),
            "kept": list(map(str, self._kept)),
            "changed_names": sorted({path.name for path in self._changed}),
            "pycache_prefix": os.environ.get("PYTHONPYCACHEPREFIX") or None,
            "dont_write_bytecode": bool(os.environ.get("PYTHONDONTWRITEBYTECODE")),
        }
        (folder / imports.SETTINGS_FILE).write_text(json.dumps(settings))
        return folder

    def _used_elsewhere(self, run: Run) -> Iterator[tuple[Path, bool]]:
        """Yield files outside the base, each with whether the Python that used it ran without imports.py."""
        opened, bytecode = self._folder(run) / imports.OPENED_FILE, self._folder(run) / BYTECODE
        for name in opened.read_bytes().split(b"\0")[:-1] if opened.exists() else []:
            yield Path(os.fsdecode(name)), False
        for compiled in bytecode.rglob("*.pyc"):
            source = Path("/", compiled.parent.relative_to(bytecode), f"{compiled.name.partition('.')[0]}.py").resolve()
            if not any(map(source.is_relative_to, self._kept)):
                yield source, True

    def _is_the_changes(self, used: Path, name: Path) -> bool:
        ours = self._checkout.root / name
        if not (used.is_file() and ours.is_file() and filecmp.cmp(used, ours, shallow=False)):
            return False
        if used == ours:
            return True
        # Unrelated packages have files of one name and content, such as an __init__.py with only a licence.
        with used.open("rb") as lines:
            return any(line.strip() and not line.startswith(b"#") for line in lines)


def _remedy(is_a_copy: bool, has_missed_imports: bool) -> str:
    if is_a_copy:
        return "Both sides would train that copy. Install your package with `pip install -e`"
    if has_missed_imports:
        return "The run replaces PYTHONPATH; let it add to it, as in PYTHONPATH=src:$PYTHONPATH"
    return "Name it by a relative path"
