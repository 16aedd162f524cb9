"""`history`: find the results of earlier invocations, and prune them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.files import natural_order
from accuracy.judge.result import Result
from accuracy.launch.folder import MARKER, STAMP, prune
from accuracy.report.json_file import RESULT_FILE
from accuracy.report.stored import DamagedResultError, read_result

# A downloaded folder may be artifact/logs/<night>.
SEARCH_DEPTH = 3
STRIP_NIGHTS = 30


@dataclass(frozen=True)
class History:
    # Oldest first, partial ones included.
    results: Sequence[Result]
    passed_over: Sequence[str]


def read_history(roots: Sequence[Path]) -> History:
    results, passed_over = [], []
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder. Name a log root, or the folders of some nights.")
    for folder in {found.resolve(): found for root in reversed(roots) for found in result_folders(root)}.values():
        try:
            result = read_result(folder)
        except DamagedResultError as error:
            passed_over.append(str(error))
            continue
        if result.command in ("check", "merge") and not result.finished:
            passed_over.append(f"{folder} is half-written: its check was stopped, or is still going")
        elif result.command in ("check", "merge"):
            results.append(result)
    return History(_in_order(results), passed_over)


def result_folders(root: Path, depth: int = SEARCH_DEPTH) -> Iterator[Path]:
    """Yield what is, or was meant to be, the folder of an invocation."""
    try:
        children = sorted(root.iterdir(), key=natural_order)
    except OSError:
        yield root
        return
    if {RESULT_FILE, MARKER} & {child.name for child in children} or STAMP.fullmatch(root.name):
        yield root
    elif depth:
        for child in children:
            if child.is_dir() and not child.is_symlink():
                yield from result_folders(child, depth - 1)


def last_check(root: Path) -> Result:
    """Return the newest `check` under a folder, finished or not. An older one never stands in for a damaged one."""
    checks = list[Result]()
    for folder in reversed(list(result_folders(root)) if root.is_dir() else []):
        if (result := read_result(folder)).command == "check":
            checks.append(result)
            if STAMP.fullmatch(folder.name):
                break  # These names sort by time.
    if not checks:
        raise UsageError(f"no check has left a {RESULT_FILE} in {root}. Run one first, or name its --log-root.")
    return _in_order(checks)[-1]


def nights_before(result: Result) -> tuple[Result, ...]:
    """For the strip in a night's HTML report."""
    if not STAMP.fullmatch(result.folder.name):
        return ()
    results = read_history([result.folder.parent]).results
    earlier = [one for one in results if natural_order(one.folder) < natural_order(result.folder)]
    return tuple(earlier[-STRIP_NIGHTS:])


def keep_nights(log_root: Path, count: int) -> list[Path]:
    def is_night(folder: Path) -> bool:
        try:
            return read_result(folder).is_night
        except DamagedResultError:
            return False

    return prune(log_root, count, is_night) if log_root.is_dir() else []


def _in_order(results: Sequence[Result]) -> list[Result]:
    by_name = sorted(results, key=lambda result: natural_order(Path(result.folder.name)))
    return sorted(by_name, key=lambda result: result.started.timestamp() if result.started else 0.0)
