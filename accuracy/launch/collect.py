"""The logs of a run that writes them where it likes. Nothing from before the launch is taken."""

import glob
import heapq
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from accuracy.files import natural_order
from accuracy.launch.folder import MARKER
from accuracy.launch.freshness import FileState, OldFile
from accuracy.parsing.log import Options
from accuracy.suite.run import Run

# File systems round a modification time down, some to two seconds.
CLOCK_SLACK_SECONDS = 2
# Each takes a file descriptor while the run lasts.
WATCHED_FILES = 128
RANK_IN_NAME = re.compile(r"(?:rank|workerlog)[._-]?(\d{1,5})(?!\d)", re.IGNORECASE)
# The last is MLflow's file of the loss, which has no suffix.
LOG_NAME = re.compile(r".*\.(?:csv|tsv|jsonl?|ndjson|log|txt|out)|.*\.tfevents\..*|workerlog\.\d+|\w*loss")
NEVER_LOGS = ("node_modules", "site-packages", "__pycache__")
# A project may hold a data set, so a search for logs is bounded. The folders that changed last come first.
FOLDERS, ENTRIES_A_FOLDER = 2000, 1000
WILDCARD = re.compile(r"[*?]|\[[^]]*\]")


def options_of(run: Run) -> Options:
    return Options() if run.spec.probe else Options(**run.spec.read.model_dump())


def matching_files(globs: Sequence[str], start: Path) -> list[Path]:
    """In the order of the globs, and of the numbers in the names."""
    found = [
        path
        for pattern in globs
        for path in sorted(map(start.joinpath, glob.glob(pattern, root_dir=start, recursive=True)), key=natural_order)  # noqa: PTH207
    ]
    return list({path.resolve(): path for path in found if path.is_file()}.values())


def log_like_files(roots: Sequence[Path]) -> Iterator[Path]:
    """Yield the files below some folders whose names could be those of logs, but none from a folder of ours."""
    waiting = [(-float("inf"), root) for root in sorted(roots) if root.is_dir()]
    for _ in range(FOLDERS):
        if not waiting:
            return
        _, folder = heapq.heappop(waiting)
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in islice(entries, ENTRIES_A_FOLDER):
                if entry.name.startswith(".") or entry.name in NEVER_LOGS:
                    continue
                if entry.is_dir(follow_symlinks=False) and not Path(entry.path, MARKER).exists():
                    heapq.heappush(waiting, (-entry.stat().st_mtime, folder / entry.name))
                elif LOG_NAME.fullmatch(entry.name):
                    yield folder / entry.name


def by_rank(run: Run, files: Sequence[Path]) -> dict[int, Path]:
    """A file that is named for a rank is that rank's, and stands in for no other. The rest go by their order."""
    if are_one_event_log(run, files):
        return {run.reporters[0]: files[0]}
    named = [int(found[1]) for path in files if (found := RANK_IN_NAME.search(path.name))]
    # One stream of all ranks may well be called `lora_rank8.log`.
    is_one_stream = len(files) == 1 and any(rank >= run.spec.ranks for rank in named)
    if run.spec.ranks > 1 and len(set(named)) == len(files) and not is_one_stream:
        return dict(zip(named, files, strict=True))
    return dict(zip(run.reporters, files, strict=True) if len(files) == len(run.reporters) else enumerate(files))


def are_one_event_log(run: Run, files: Sequence[Path]) -> bool:
    """Each TensorBoard writer of a process starts a file of its own. Those of one folder are one log."""
    in_one_folder = len(files) > 1 and len({path.parent for path in files}) == 1
    return in_one_folder and len(run.reporters) == 1 and all(".tfevents." in path.name for path in files)


def copy_logs(run: Run, starts: Mapping[Path, int], folder: Path) -> None:
    """Copy each of these files, from its offset on, to its rank's `workerlog.N`."""
    files = list(starts)
    for rank, first in by_rank(run, files).items():
        with (folder / f"workerlog.{rank}").open("wb") as copy:
            for path in files if are_one_event_log(run, files) else [first]:
                with path.open("rb") as source:
                    source.seek(starts[path])
                    shutil.copyfileobj(source, copy)


def restore_paths(folder: Path, true_paths: Mapping[str, str]) -> None:
    """Make a run's logs name the working tree, and not the temporary copy in which it trained."""
    for path in filter(Path.is_file, folder.iterdir() if true_paths else []):
        text = original = path.read_bytes()
        for temporary, true in true_paths.items():
            text = text.replace(os.fsencode(temporary), os.fsencode(true))
        # A binary log, such as TensorBoard's, holds lengths and checksums that an edit would break.
        if text != original and b"\0" not in original:
            path.write_bytes(text)


def may_share_files(run: Run, other: Run) -> bool:
    """Whether some file could match a glob of each run. In doubt it could."""
    return any(
        _may_overlap(_parts(run, pattern), _parts(other, other_pattern))
        for pattern in run.globs
        for other_pattern in other.globs
    )


def _parts(run: Run, pattern: str) -> tuple[str, ...]:
    return (run.cwd / pattern).resolve().parts


def _may_overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    for ours, theirs in zip(first, second, strict=False):
        if "**" in (ours, theirs):
            return True
        if not _names_may_overlap(ours, theirs):
            return False
    return len(first) == len(second)


def _names_may_overlap(ours: str, theirs: str) -> bool:
    our_text, their_text = WILDCARD.split(ours), WILDCARD.split(theirs)
    if len(our_text) == 1 or len(their_text) == 1:
        return fnmatchcase(ours, theirs) or fnmatchcase(theirs, ours)
    # With a wildcard in each, only the text before the first and after the last can tell them apart.
    starts_fit = our_text[0].startswith(their_text[0]) or their_text[0].startswith(our_text[0])
    return starts_fit and (our_text[-1].endswith(their_text[-1]) or their_text[-1].endswith(our_text[-1]))


class Collector:
    """Make it before the launch. It changes none of the user's files."""

    def __init__(self, run: Run, own_folder: Path) -> None:
        self._run, self._own_folder = run, own_folder.resolve()
        self._launched = time.time()
        newest_first = sorted(self._files(), key=lambda path: -path.stat().st_mtime)
        self._old = {path: OldFile(path, watch=count < WATCHED_FILES) for count, path in enumerate(newest_first)}

    def fresh(self) -> dict[int, Path]:
        """Return the logs that seem to be the run's, while it goes on."""
        return by_rank(self._run, [path for path in self._files() if self._state(path) is not FileState.UNTOUCHED])

    def start_of(self, path: Path) -> int:
        """Where this launch began to write: after the old content, if it appended."""
        return self._old[path].size if self._state(path) is FileState.APPENDED else 0

    def copy_into(self, folder: Path) -> tuple[list[str], list[str]]:
        """Copy what the run wrote, once it has ended. Return the stale files, and those of them that are in doubt."""
        states = {path: self._state(path, has_ended=True) for path in self._files()}
        fresh = [path for path, state in states.items() if state is not FileState.UNTOUCHED]
        starts = {path: self._old[path].size if states[path] is FileState.APPENDED else 0 for path in fresh}
        copy_logs(self._run, starts, folder)
        stale = [os.path.relpath(path) for path, state in states.items() if state is FileState.UNTOUCHED]
        unproved = [os.path.relpath(path) for path in states if path in self._old and self._old[path].is_in_doubt]
        for old in self._old.values():
            old.close()
        return stale, unproved

    def _files(self) -> list[Path]:
        """A wide glob must not find our own copies."""
        files = matching_files(self._run.globs, self._run.cwd)
        return [path for path in files if not path.resolve().is_relative_to(self._own_folder)]

    def _state(self, path: Path, has_ended: bool = False) -> FileState:
        try:
            if path.stat().st_mtime < self._launched - CLOCK_SLACK_SECONDS:
                return FileState.UNTOUCHED  # It may have been moved into place.
            return self._old[path].state(has_ended) if path in self._old else FileState.WRITTEN
        except OSError:
            return FileState.UNTOUCHED
