"""Train some built-in runs with edited copies of Paddle's and PaddleNLP's files. No installed file is written."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutation.sources import path_of

from accuracy.suite.load import BUILT_IN, load_suite

SUITE = load_suite(BUILT_IN)
ALL_RUNS = SUITE.select(SUITE.all_tasks)
# An edit can make the ranks wait for each other for ever.
STALL_SECONDS = 40
LOUD_FINDINGS = {"crash", "timeout", "stalled"}


@dataclass(frozen=True)
class Failure:
    run: str
    message: str
    is_crash: bool


def write_overlay(texts: Mapping[str, str], overlay: Path) -> None:
    """Make a tree in which these files have these texts, and all else is a link to what is installed."""
    folders = {folder for file in texts for folder in Path(file).parents[:-1]}
    for folder in sorted(folders):
        installed = path_of(str(folder))
        # Python writes an edited file's bytecode into `__pycache__`, so that folder must not be a link either.
        (overlay / folder / "__pycache__").mkdir(parents=True)
        for entry in [*installed.iterdir(), *installed.glob("__pycache__/*")]:
            relative = folder / entry.relative_to(installed)
            if str(relative) in texts:
                (overlay / relative).write_text(texts[str(relative)], encoding="utf-8")
            elif relative not in folders and entry.name != "__pycache__":
                (overlay / relative).symlink_to(entry)


def failures_with(texts: Mapping[str, str], runs: Sequence[str]) -> list[Failure]:
    """Train these runs with the edited files first on PYTHONPATH, and return those that fail."""
    with tempfile.TemporaryDirectory() as name:
        overlay, logs, report = Path(name, "overlay"), Path(name, "logs"), Path(name, "report.json")
        write_overlay(texts, overlay)
        path = os.pathsep.join(filter(None, [str(overlay), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "accuracy", "check", *(f"--task={run}" for run in runs)]
        command += [f"--suite={BUILT_IN}", f"--log-root={logs}", f"--json={report}", f"--stall-timeout={STALL_SECONDS}"]
        ended = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
        if not report.exists():
            raise SystemExit(f"error: `accuracy check` gave no report:\n{ended.stderr}")
        results = json.loads(report.read_text())["runs"]
    return [
        Failure(
            run["name"],
            run["findings"][0]["message"].splitlines()[0],
            any(finding["kind"] in LOUD_FINDINGS for finding in run["findings"]),
        )
        for run in results
        if run["verdict"] not in ("pass", "known_defect")
    ]
