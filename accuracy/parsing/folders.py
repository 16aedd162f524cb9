"""A folder that a trainer or a tracker wrote: which of its files are the log?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from accuracy.errors import LogError
from accuracy.parsing import events
from accuracy.parsing.assemble import assemble
from accuracy.parsing.log import read_log
from accuracy.parsing.model import Log, Options
from accuracy.parsing.records import read_record
from accuracy.parsing.sheet import Reading, Sheet, name_some
from accuracy.parsing.text import decoded, numbered_lines, read_blocks, whole_lines
from accuracy.parsing.vocabulary import EVALUATION_NAME, column_name

# Best first. Hugging Face, Lightning, LLaMA-Factory and ms-swift write these.
FILE_NAMES = ("trainer_state.json", "metrics.csv", "trainer_log.jsonl", "logging.jsonl")
# How deep a run's own folder may lie: `runs/DATE/`, `lightning_logs/version_0/`, `mlruns/EXPERIMENT/RUN/`.
LEVELS = ("", "*/", "*/*/", "*/*/*/")


def read_folder(folder: Path, options: Options) -> Log:
    """Read the one run in a folder. If it holds none, or several, the error says what to name instead."""
    runs = _runs_in(folder)
    if not runs:
        raise LogError(
            f"{folder} holds no workerlog.N, {', '.join(FILE_NAMES)}, event file or MLflow run. "
            "Name a log file, or the folder of one run."
        )
    if len(runs) > 1:
        raise LogError(f"{folder} holds several runs. Name one of: {name_some(map(str, runs))}.")
    (run,) = runs
    for name in FILE_NAMES:
        if (run / name).is_file():
            return read_log(run / name, options)
    sheet = Sheet(options)
    try:
        if files := _event_files(run):
            events.read_events(files, sheet)
        else:
            _read_mlflow(run if run.name == "metrics" else run / "metrics", sheet)
        return assemble(files[0] if len(files) == 1 else run, sheet)
    except LogError as error:
        raise LogError(f"cannot read {run}: {error}.") from error


def _runs_in(folder: Path) -> list[Path]:
    """Return the shallowest folders that hold a run."""
    for level in LEVELS:
        runs = [path for path in (sorted(folder.glob(level)) if level else [folder]) if _holds_a_run(path)]
        # Keras writes `train/` and `validation/` side by side.
        training = [path for path in runs if not EVALUATION_NAME.fullmatch(path.name)]
        if runs:
            return training or runs
    return []


def _holds_a_run(folder: Path) -> bool:
    is_mlflow = (folder / "metrics").is_dir() and (folder / "meta.yaml").is_file()
    is_mlflow |= folder.name == "metrics" and (folder.parent / "meta.yaml").is_file()
    return is_mlflow or any((folder / name).is_file() for name in FILE_NAMES) or bool(_event_files(folder))


def _event_files(folder: Path) -> Sequence[Path]:
    """Each launch, and each writer in it, starts a file. Its name begins with the time."""
    return sorted(path for path in folder.glob("*.tfevents.*") if path.is_file())


def _read_mlflow(metrics: Path, sheet: Sheet) -> None:
    """MLflow keeps a file for each metric, named as the metric is, with lines of `time value step`."""

    def readings() -> Iterator[Reading]:
        for path in sorted(path for path in metrics.rglob("*") if path.is_file()):
            name = column_name(path.relative_to(metrics).as_posix())
            for number, line in numbered_lines(whole_lines(decoded(read_blocks(path), sheet.options.encoding))):
                cells = line.split()
                if len(cells) >= 3:
                    yield read_record({"step": cells[2], name: cells[1]}, sheet.options)
                elif cells:
                    raise LogError(f"line {number} of {path} is not `time value step`. Copy the run again")

    sheet.note("an MLflow run has a file for each metric, so `line` counts their values")
    sheet.add_readings(enumerate(readings(), 1))
