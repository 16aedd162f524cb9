"""Trace a process of a run with coverage.py. The loader in accuracy/probe/startup starts this file.

It runs in the trainer's interpreter, which need not have coverage.py or anything of ours installed.
"""

from __future__ import annotations

import atexit
import importlib
import importlib.util
import json
import os
import signal
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

SETTINGS_VARIABLE = "ACCURACY_TRACE"


class ProcessTracer:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._has_started = False
        self._coverage: Any = None
        self._unsaved: dict[str, list[int]] = {}
        # The records that this process has saved, and those of the processes from which it was forked.
        self._saved: list[str] = []

    def start_at_first_wanted_file(self, event: str, args: tuple[Any, ...]) -> None:
        """An audit hook. A process that never loads a wanted file, such as a launcher, pays nothing for tracing."""
        if event == "exec" and not self._has_started and self._is_wanted(getattr(args[0], "co_filename", "")):
            self.start()

    def start(self) -> None:
        self._has_started = True
        try:
            coverage = _import_coverage(self._settings["library"], self._settings["python"])
            self._coverage = coverage.Coverage(
                data_file=None, config_file=False, include=self._settings["include"], omit=self._settings["omit"]
            )
            self._coverage.set_option("run:disable_warnings", ["no-data-collected", "no-ctracer", "trace-changed"])
            self._coverage.start()
            # The lines go to our own record. Writing and reading coverage.py's database would cost more than tracing.
            self._coverage.get_data().add_lines = self._collect
        except Exception as error:
            self._write({"problem": f"coverage.py does not start in {sys.executable}: {error!r}"})
            return
        atexit.register(self.save)
        os.register_at_fork(before=self.save, after_in_child=self._save_on_sigterm)
        self._save_on_quick_exit()

    def save(self) -> None:
        """A fork calls this first, so that a fork server's imports are written once and not by every rank."""
        self._coverage.get_data()
        if self._unsaved:
            lines, self._unsaved = self._unsaved, {}
            self._write({"lines": lines})

    def _is_wanted(self, file: str) -> bool:
        path = os.path.realpath(file)
        is_included = any(fnmatchcase(path, pattern) for pattern in self._settings["include"])
        return is_included and not any(fnmatchcase(path, pattern) for pattern in self._settings["omit"])

    def _collect(self, lines_by_file: dict[str, set[int]]) -> None:
        for file, lines in lines_by_file.items():
            self._unsaved.setdefault(file, []).extend(lines)

    def _write(self, record: dict[str, Any]) -> None:
        path = Path(self._settings["folder"], f"{os.uname().nodename}.{os.getpid()}.{time.time_ns()}.json")
        # The folder is read only now, because a forked rank gets its run's variables after the fork.
        record.update(log_dir=os.environ.get("ACCURACY_LOG_DIR", ""), earlier=self._saved)
        try:
            path.with_suffix(".part").write_text(json.dumps(record))
            path.with_suffix(".part").replace(path)
        except OSError as error:
            print(f"accuracy: cannot save the trace: {error}", file=sys.stderr)
        self._saved = [*self._saved, path.name]

    def _save_on_quick_exit(self) -> None:
        """The workers of `multiprocessing` end with `os._exit`, which skips `atexit`."""
        quick_exit = os._exit

        def save_and_exit(status: int) -> NoReturn:
            try:
                self.save()
            finally:
                quick_exit(status)

        os._exit = save_and_exit

    def _save_on_sigterm(self) -> None:
        """A pool ends its forked workers with SIGTERM."""

        def save_and_end(number: int, _frame: object) -> None:
            signal.signal(number, signal.SIG_DFL)
            self.save()
            os.kill(os.getpid(), number)

        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, save_and_end)


def _import_coverage(checkers_copy: str, checkers_python: list[int]) -> Any:
    """Take the checker's coverage.py. Its fast tracer fits one version of Python, so another prefers its own copy."""
    own = importlib.util.find_spec("coverage")
    is_other_python = list(sys.version_info[:2]) != checkers_python
    if "coverage" in sys.modules or (is_other_python and own and own.origin):
        return importlib.import_module("coverage")
    spec = importlib.util.spec_from_file_location("coverage", checkers_copy)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules["coverage"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def start() -> None:
    settings = json.loads(os.environ[SETTINGS_VARIABLE])
    tracer = ProcessTracer(settings)
    if settings["include"] is None:
        tracer.start()
    else:
        sys.addaudithook(tracer.start_at_first_wanted_file)
