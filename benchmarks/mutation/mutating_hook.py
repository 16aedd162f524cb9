"""Inside a worker: apply edits as their files are imported, or note which lines run. No installed file is written.

MUTANTS_ORDER names a JSON file with `edits` (for each file, a list of line, column, old token and new token), `trace`
(the files whose lines to note) and `folder` (where each worker says what it did).
"""

import atexit
import json
import linecache
import os
import sys
import threading
from importlib.machinery import SourceFileLoader
from pathlib import Path

order = json.loads(Path(os.environ["MUTANTS_ORDER"]).read_text())
executed = {path: set() for path in order["trace"]}
stock_get_code = SourceFileLoader.get_code


def get_code(loader, name):
    path = os.path.realpath(loader.path) if name.startswith("paddle") else None
    # Tracing starts late, so that it slows neither the checker nor the launcher.
    if path in executed and sys.gettrace() is None:
        sys.settrace(on_call)
        threading.settrace(on_call)
        atexit.register(save_lines)
    if path in executed:
        executed[loader.path] = executed[path]
    if path not in order["edits"]:
        return stock_get_code(loader, name)
    lines = Path(path).read_text(encoding="utf-8").split("\n")
    for number, column, old, new in sorted(order["edits"][path], reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:column] + new + line[column + len(old) :]
    # dy2static reads a function's source again, and must find the edit there too.
    linecache.cache[loader.path] = (0, None, [line + "\n" for line in lines], loader.path)
    Path(order["folder"], "edited").touch()
    return compile("\n".join(lines), loader.path, "exec", dont_inherit=True)


def on_call(frame, event, argument):
    return on_line if frame.f_code.co_filename in executed else None


def on_line(frame, event, argument):
    if event == "line":
        executed[frame.f_code.co_filename].add(frame.f_lineno)
    return on_line


def save_lines():
    lines = {path: list(executed[path]) for path in order["trace"]}
    Path(order["folder"], f"lines.{os.getpid()}.json").write_text(json.dumps(lines))


def start():
    SourceFileLoader.get_code = get_code
