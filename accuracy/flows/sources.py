"""Read whatever a user names: a log, a table, a truth file or a run's folder."""

import re
from dataclasses import replace
from pathlib import Path

from accuracy.errors import LogError
from accuracy.judge.pairing import Side
from accuracy.launch.status import read_status
from accuracy.parsing.log import Log, Options, log_of_curves, read_log
from accuracy.truth.schema import SCHEMA, Truth
from accuracy.yamlfile import read_document

WORKER_LOG = re.compile(r"workerlog\.(0|[1-9]\d*)(?:\.gz)?")
TRUTH_KEYS = re.compile(rb"(?m)^(?:schema|recipe|platform|revision):")


def worker_logs(folder: Path) -> dict[int, Path]:
    """A plain log wins over its gzipped copy."""
    paths = sorted(folder.glob("workerlog.*"), reverse=True)
    return dict(sorted({int(rank[1]): path for path in paths if (rank := WORKER_LOG.fullmatch(path.name))}.items()))


def run_folder(logs: Path, run: str) -> Path:
    """Return `logs/acc_dp_static`, or else the 2021 suite's `[output/]gpt-acc-dp-static/log` if that is there."""
    old_name = f"gpt-{run.replace('_', '-')}"
    choices = logs / run, logs / old_name / "log", logs / "output" / old_name / "log"
    return next((folder for folder in choices if folder.is_dir()), choices[0])


def read_file(path: Path, options: Options) -> Log:
    if path.is_dir():
        inside = ", ".join(str(one) for one in list(worker_logs(path).values())[:4])
        raise LogError(f"{path} is a folder. Name one file{f', such as {inside}' if inside else ''}.")
    return _read_truth(path, options) if _is_truth(path) else read_log(path, options)


def read_side(path: Path, options: Options) -> Side:
    if not path.is_dir():
        return Side(path, {0: read_file(path, options)})
    for folder in path, path / "log":
        if ranks := worker_logs(folder):
            logs = {rank: read_log(file, options) for rank, file in ranks.items()}
            return Side(path, logs, is_folder=True, status=read_status([folder]))
    found = [*path.glob("trainer_state.json"), *path.glob("metrics.csv")] or list(path.glob("*.tfevents.*"))
    if len(found) == 1:
        return read_side(found[0], options)
    runs = sorted({str(one) for one in found} or {str(one.parent) for one in path.glob("*/workerlog.0")})
    remedy = f"Name one of: {', '.join(runs[:8])}" if runs else "Name a log file, or the folder of one run"
    raise LogError(f"{path} holds no workerlog.N, nor one trainer_state.json, metrics.csv or event file. {remedy}.")


def _is_truth(path: Path) -> bool:
    if not path.is_file():
        return False  # A pipe can be read only once.
    if path.suffix.lower() in (".yaml", ".yml"):
        return True
    with path.open("rb") as file:
        return len(set(TRUTH_KEYS.findall(file.read(4096)))) == 4


def _read_truth(path: Path, options: Options) -> Log:
    truth = read_document(path, SCHEMA).validate(Truth)
    names = dict.fromkeys(["loss", *(name for row in truth.steps.values() for name in row)])
    curves = {name: {str(step): _printed(row.get(name)) for step, row in truth.steps.items()} for name in names}
    return replace(log_of_curves(path, curves, options), sparse=truth.sparse)


def _printed(value: float | None) -> str:
    return "nan" if value is None else repr(value).removesuffix(".0")
