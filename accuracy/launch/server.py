"""The fork server of a check: one process that imports the framework for all the runs that start the same script.

The checker only starts and stops it. A run finds it through ACCURACY_SERVER_DIR, and does without it if it must.
workloads/fork_server.py is the server of the built-in suite.
"""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from accuracy.launch.guard import guard_command
from accuracy.launch.process import Job, Launch, environment_of

FOLDER_VARIABLE = "ACCURACY_SERVER_DIR"


@contextmanager
def fork_servers(jobs: Sequence[Job], launch: Launch) -> Iterator[dict[Job, dict[str, str]]]:
    """Start a server for each group of jobs that can share one. Yield the further variables of those jobs."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for job in jobs:
        spec = job.run.spec
        is_on_cpu = (spec.device or launch.device or "cpu") == "cpu"
        if job.run.is_forked and is_on_cpu and not (spec.probe or job.fingerprint_steps):
            # An import can read any variable, so a run with others needs another server.
            groups[job.run.home / str(spec.script), job.run.cwd, frozenset(spec.env.items())].append(job)

    variables: dict[Job, dict[str, str]] = {}
    with ExitStack() as servers:
        for group in groups.values():
            if len(group) > 1:
                with suppress(OSError):
                    folder = servers.enter_context(_serving(replace(group[0], env={}), launch))
                    variables |= {job: {FOLDER_VARIABLE: folder} for job in group}
        yield variables


@contextmanager
def _serving(job: Job, launch: Launch) -> Iterator[str]:
    """The guard ends the server when its input closes, and so also when the checker is killed."""
    command = ["bash", str(job.run.home / str(job.run.spec.script)), "--serve"]
    with (
        tempfile.TemporaryDirectory(prefix="accuracy-server-") as folder,
        subprocess.Popen(
            guard_command(command, Path(folder), private_network=False),
            cwd=job.run.cwd,
            env=environment_of(job, launch, gpus=()) | {FOLDER_VARIABLE: folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ),
    ):
        yield folder
