"""The folder of a command that trains, and its reports while the runs go on."""

import datetime
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from accuracy.files import file_name
from accuracy.judge.logs import RunLogs
from accuracy.launch.folder import lasting_name, new_folder
from accuracy.launch.process import Job
from accuracy.report.outputs import FILE_NAMES, Output, write_outputs
from accuracy.results.findings import Kind
from accuracy.results.model import Result, RunResult
from accuracy.results.store import DamagedResultError, read_result
from accuracy.suite.run import Run

# The reports of more runs than this take a while to write, so they are brought up to date only now and then.
FEW_RUNS, SECONDS_BETWEEN_DRAFTS = 20, 15


class Workspace:
    def __init__(self, empty_result: Result, runs: Sequence[Run], outputs: Sequence[Output]) -> None:
        self._empty_result, self._runs = empty_result, runs
        self._next_draft = 0.0
        self.folder = empty_result.log_dir
        # The files that the result belongs in.
        self.outputs = outputs

    def result(self, runs: Sequence[RunResult], stopped_by_signal: int | None = None) -> Result:
        now = datetime.datetime.now().astimezone()
        seconds = round((now - (self._empty_result.started or now)).total_seconds(), 2)
        return self._empty_result.updated(
            runs=runs, seconds=seconds, finished=not stopped_by_signal, stopped_by_signal=stopped_by_signal
        )

    def write_draft(self, judged: Mapping[str, RunResult]) -> None:
        """A checker that is killed leaves the finished runs in its reports, and never a pass."""
        if time.monotonic() < self._next_draft:
            return
        why = f"the {self._empty_result.command} did not finish"
        runs = [
            judged.get(job.run.name) or RunResult.broken(job.run.name, job.run.task, job.folder, Kind.UNFINISHED, why)
            for job in jobs_in(self.folder, self._runs)
        ]
        files = [output for output in self.outputs if not output.is_stream]
        write_outputs(self._empty_result.updated(runs=runs, finished=False), files)
        if len(runs) > FEW_RUNS:
            self._next_draft = time.monotonic() + SECONDS_BETWEEN_DRAFTS

    def save(self, runs: Sequence[RunResult], folder: Path | None = None) -> None:
        """Write the result.json of this folder, or of one inside it."""
        result = self.result(runs).updated(log_dir=folder or self.folder)
        write_outputs(result, [Output("json", result.log_dir / FILE_NAMES["json"])])


@contextmanager
def open_workspace(
    empty_result: Result, runs: Sequence[Run], outputs: Sequence[Output] = (), all_reports: bool = False
) -> Iterator[Workspace]:
    """Make a new folder in the log root, which the empty result has as its `log_dir`."""
    with new_folder(empty_result.log_dir) as folder:
        own = [Output(form, folder / name) for form, name in FILE_NAMES.items() if all_reports or form == "json"]
        workspace = Workspace(empty_result.updated(log_dir=folder), runs, [*own, *outputs])
        workspace.write_draft({})  # A bad path shows before the training.
        yield workspace


def jobs_in(folder: Path, runs: Sequence[Run]) -> list[Job]:
    return [Job(run, folder / file_name(run.name), run.name) for run in runs]


def as_trained(empty_result: Result, folder: Path, logs: Sequence[RunLogs]) -> Result:
    """For `--logs`: a result tells when and how the runs were trained, and not when they were judged again."""
    folder = lasting_name(folder)
    with suppress(DamagedResultError):
        trained = read_result(folder)
        judged_now = {found.run.name for found in logs}
        skipped = [*empty_result.skipped, *(name for name in trained.skipped if name not in judged_now)]
        kept = {
            key: getattr(trained, key) for key in ("started", "seconds", "machine", "trainer_flags", "seed", "shard")
        }
        return empty_result.updated(log_dir=folder, skipped=tuple(dict.fromkeys(skipped)), **kept)
    return empty_result.updated(log_dir=folder, seconds=sum(found.status.seconds for found in logs if found.status))
