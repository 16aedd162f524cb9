"""Write and read result.json, and find the results of earlier commands."""

import datetime
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from accuracy.errors import AccuracyError, UsageError
from accuracy.files import natural_order
from accuracy.launch.folder import MARKER, STAMP, STAMP_FORMAT, prune
from accuracy.redaction import redact_document
from accuracy.results.findings import Kind, Verdict
from accuracy.results.model import SCHEMA, Result

RESULT_FILE = "result.json"
MAX_BYTES = 256 * 2**20
# A downloaded folder may be artifact/logs/<night>.
SEARCH_DEPTH = 3
# The checks of one night start within so many hours of each other.
NIGHT_HOURS = 12
# No string holds a raw line break, so this finds only lists.
NUMBER_LIST = re.compile(r"\[\n[-+.,\d\senul]*\]")


class DamagedResultError(AccuracyError):
    """A folder has no result.json that can be trusted."""


def result_json(result: Result) -> bytes:
    return strict_json({"verdict": result.verdict} | result.model_dump())


def strict_json(document: dict[str, Any]) -> bytes:
    """Return a document with its schema in front, no bare NaN, and each list of numbers on one line."""
    text = json.dumps({"schema": SCHEMA} | redact_document(document), indent=2, allow_nan=False, default=str)
    return f"{NUMBER_LIST.sub(lambda numbers: ''.join(numbers[0].split()), text)}\n".encode()


def read_result(folder: Path) -> Result:
    path = folder / RESULT_FILE
    try:
        return _validated(_read_json(path), folder)
    except OSError as error:
        problem = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except KeyError as error:
        problem = f"the key {error} is missing"
    except json.JSONDecodeError as error:
        problem = f"it is incomplete, or is not JSON (line {error.lineno})"
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        problem = str(error)
    raise DamagedResultError(f"cannot read {path}: {problem}")


def planned_runs(folder: Path) -> list[str]:
    """Return the runs that the command in this folder set out to do; none if it has no result.json."""
    if not (folder / RESULT_FILE).exists():
        return []
    try:
        document = _read_json(folder / RESULT_FILE)
        names = [str(run["name"]) for run in document["runs"]]
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedResultError(
            f"cannot tell from {folder / RESULT_FILE} which runs it planned. Name them with --task or --all."
        ) from error
    if names == [document.get("command")] and not document.get("finished"):
        raise DamagedResultError(f"the check in {folder} could not start, and has no logs. Name another folder.")
    return names


def read_results(roots: Sequence[Path]) -> tuple[list[Result], list[str]]:
    """Return the finished checks against the truth, oldest first, and why other folders were passed over."""
    results, passed_over = [], []
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder. Name a log root, or the folders of some nights.")
    folders = {folder.resolve(): folder for root in reversed(roots) for folder in _result_folders(root)}
    for folder in folders.values():
        try:
            result = read_result(folder)
        except DamagedResultError as error:
            passed_over.append(str(error))
            continue
        if result.answers_to_truth and result.finished:
            results.append(result)
        elif result.answers_to_truth:
            passed_over.append(f"{folder} is half-written: its check could not start, was stopped, or is still going")
    return _oldest_first(results), passed_over


def last_check(root: Path) -> Result:
    """Return the newest check against the truth that has runs to repeat, whether or not it finished."""
    checks: list[Result] = []
    for folders in _by_log_root(root):
        started = (check for check in _newest_checks(folders) if not check.could_not_start)
        checks += itertools.islice(started, 1)
    if not checks:
        raise UsageError(
            f"no check against the truth has left a {RESULT_FILE} in {root}. Run one first, or name its --log-root."
        )
    return _oldest_first(checks)[-1]


def tonights_checks(root: Path) -> list[Result]:
    """Return the newest checks of every machine whose folders lie below this one.

    A check is left out only if the same machine has trained all of its runs again since. A rerun, such as that of
    `--failed`, counts only where nothing else is kept.
    """
    tonight: list[Result] = []
    for folders in _by_log_root(root):
        checks = list(_newest_checks(folders))
        trained_since: dict[str | None, set[str]] = {}
        for check in [check for check in checks if not check.partial] or checks[:1]:
            names = {run.name for run in check.runs}
            is_replaced = check.machine in trained_since and (
                check.could_not_start or names <= trained_since[check.machine]
            )
            if not is_replaced:
                tonight.append(check)
            trained_since.setdefault(check.machine, set()).update(names)
    return _oldest_first(tonight) or [last_check(root)]


def _by_log_root(root: Path) -> list[list[Path]]:
    by_parent: dict[Path, list[Path]] = {}
    for folder in _result_folders(root) if root.is_dir() else []:
        # A folder that was renamed, as a CI job does with what it downloads, is a log root by itself.
        by_parent.setdefault(folder.parent if STAMP.fullmatch(folder.name) else folder, []).append(folder)
    return list(by_parent.values())


def _newest_checks(folders: Sequence[Path]) -> Iterator[Result]:
    """Of one log root, yield the checks against the truth since the newest night began, the newest first.

    A damaged result among them raises an error, since it may be the one that failed.
    """
    newest_night = None
    for folder in reversed(folders):
        if newest_night and _stamp(newest_night) - _stamp(folder) > datetime.timedelta(hours=NIGHT_HOURS):
            return
        result = read_result(folder)
        if result.command == "check" and result.answers_to_truth:
            yield result
            if newest_night is None and not result.partial and not result.could_not_start:
                newest_night = folder


def _stamp(folder: Path) -> datetime.datetime:
    return datetime.datetime.strptime(folder.name[:17], STAMP_FORMAT)


def nights_before(result: Result, count: int) -> list[Result]:
    """Return the newest checks in the log root that holds this one's folder, up to it."""
    folder = result.log_dir
    if not (result.answers_to_truth and STAMP.fullmatch(folder.name) and folder.is_dir()):
        return []
    earlier = [other for other in _result_folders(folder.parent) if natural_order(other) < natural_order(folder)]
    return read_results([other for other in earlier[-2 * count :] if other.is_dir()])[0][-count:]


def keep_nights(log_root: Path, count: int) -> list[Path]:
    """Remove what is older than the newest nights, and return the folders that went."""

    def is_night(folder: Path) -> bool:
        try:
            return read_result(folder).is_night
        except DamagedResultError:
            return False

    return prune(log_root, count, is_night) if log_root.is_dir() else []


def _read_json(path: Path) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
    return json.loads(path.read_bytes(), parse_constant=refuse)


def _validated(document: Any, folder: Path) -> Result:
    """The verdicts are computed from the findings, so a file that states others is not to be trusted."""
    if document["schema"] != SCHEMA:
        raise ValueError(
            f"its schema is {document['schema']!r}, and this version reads {SCHEMA}; upgrade accuracy-suite"
        )
    result = Result.model_validate(document | {"log_dir": folder, "runs": list(map(_with_reason, document["runs"]))})
    for run, stored in zip(result.runs, document["runs"], strict=True):
        if run.verdict is not Verdict(stored["verdict"]) or (run.known_defect and not run.findings):
            raise ValueError(f"the verdict of {run.name} does not follow from its findings")
    if not result.runs or (Verdict(document["verdict"]).is_red and not result.verdict.is_red):
        raise ValueError("its verdict does not follow from its runs")
    return result


def _with_reason(run: dict[str, Any]) -> dict[str, Any]:
    """Hold on to a red verdict whose findings were left out."""
    verdict = Verdict(run["verdict"])
    if not verdict.is_red or run.get("findings"):
        return run
    kind = Kind.OUT_OF_TOLERANCE if verdict is Verdict.REGRESSION else Kind.UNFINISHED
    finding = {"kind": kind, "message": f"{RESULT_FILE} gives no reason", "step": run.get("first_bad_step")}
    return run | {"findings": [finding]}


def _result_folders(root: Path, depth: int = SEARCH_DEPTH) -> Iterator[Path]:
    """Yield what is, or was meant to be, the folder of a command."""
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
                yield from _result_folders(child, depth - 1)


def _oldest_first(results: Sequence[Result]) -> list[Result]:
    by_name = sorted(results, key=lambda result: natural_order(Path(result.log_dir.name)))
    return sorted(by_name, key=lambda result: result.started.timestamp() if result.started else 0.0)
