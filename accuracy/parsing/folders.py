"""Read the folder that a trainer or an experiment tracker wrote: which of its files are the log?"""

from collections.abc import Iterator
from pathlib import Path

from accuracy.errors import LogError
from accuracy.parsing.assemble import assemble
from accuracy.parsing.draft import DraftLog, ParsedLine, name_some
from accuracy.parsing.log import read_log
from accuracy.parsing.model import Log, Options
from accuracy.parsing.records import read_events, read_record, scalars_of_events
from accuracy.parsing.text import decoded, numbered_lines, read_blocks, whole_lines
from accuracy.parsing.vocabulary import EVALUATION_NAME, column_name

# Best first. Hugging Face, Lightning, LLaMA-Factory and ms-swift write these.
FILE_NAMES = ("trainer_state.json", "metrics.csv", "trainer_log.jsonl", "logging.jsonl")
# How deep a run's own folder may lie: `runs/DATE/`, `lightning_logs/version_0/`, `mlruns/EXPERIMENT/RUN/`.
LEVELS = ("", "*/", "*/*/", "*/*/*/")


def read_folder(folder: Path, options: Options) -> Log:
    """Read the one run in a folder. If it holds none, or several, the error says what to name instead."""
    runs = _runs_in(folder, options)
    if not runs and (folder / "mlflow.db").is_file():
        return read_log(folder / "mlflow.db")  # The error says how to export a run.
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
    draft = DraftLog(options)
    try:
        if files := _event_files(run):
            read_events(files, draft)
        else:
            _read_mlflow(run if run.name == "metrics" else run / "metrics", draft)
        return assemble(files[0] if len(files) == 1 else run, draft)
    except LogError as error:
        raise LogError(f"cannot read {run}: {error}.") from error


def _runs_in(folder: Path, options: Options) -> list[Path]:
    """Return the shallowest folders that hold a run, or else those that hold event files with no loss."""
    without_loss: list[Path] = []
    for level in LEVELS:
        folders = sorted(folder.glob(level)) if level else [folder]
        if runs := [path for path in folders if _holds_a_run(path, options)]:
            # Keras writes `train/` and `validation/` side by side.
            return [path for path in runs if not EVALUATION_NAME.fullmatch(path.name)] or runs
        without_loss = without_loss or list(filter(_event_files, folders))
    return without_loss


def _holds_a_run(folder: Path, options: Options) -> bool:
    is_mlflow = (folder / "metrics").is_dir() and (folder / "meta.yaml").is_file()
    is_mlflow |= folder.name == "metrics" and (folder.parent / "meta.yaml").is_file()
    if is_mlflow or any((folder / name).is_file() for name in FILE_NAMES):
        return True
    # PyTorch's `add_scalars` puts each curve in a subfolder, and leaves an event file without them at the top.
    return any(options.may_be_loss(name) for path in _event_files(folder) for _, name, _ in scalars_of_events(path))


def _event_files(folder: Path) -> list[Path]:
    """Each launch, and each writer in it, starts a file. Its name begins with the time."""
    return sorted(path for path in folder.glob("*.tfevents.*") if path.is_file())


def _read_mlflow(metrics: Path, draft: DraftLog) -> None:
    """MLflow keeps a file for each metric, named as the metric is, with lines of `time value step`."""

    def records() -> Iterator[ParsedLine]:
        for path in sorted(path for path in metrics.rglob("*") if path.is_file()):
            name = column_name(path.relative_to(metrics).as_posix())
            for number, line in numbered_lines(whole_lines(decoded(read_blocks(path), draft.options.encoding))):
                cells = line.split()
                if len(cells) >= 3:
                    yield read_record({"step": cells[2], name: cells[1]}, draft.options)
                elif cells:
                    raise LogError(f"line {number} of {path} is not `time value step`. Copy the run again")

    draft.note("an MLflow run has a file for each metric, so `line` counts their values")
    draft.add_records(enumerate(records(), 1))
