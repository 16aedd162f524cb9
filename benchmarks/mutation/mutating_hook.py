"""Inside a worker: apply edits as their files are imported. No installed file is written.

MUTANTS_ORDER names a JSON file with `edits` (for each file, a list of line, column, old token and new token) and
`folder` (where a worker says that it applied one).
"""

import json
import linecache
import os
from importlib.machinery import SourceFileLoader
from pathlib import Path

order = json.loads(Path(os.environ["MUTANTS_ORDER"]).read_text())
stock_get_code = SourceFileLoader.get_code


def get_code(loader, name):
    path = os.path.realpath(loader.path) if name.startswith("paddle") else None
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


def start():
    SourceFileLoader.get_code = get_code
