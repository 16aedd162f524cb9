"""Helpers that the tests share."""

import functools
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import yaml

from accuracy.suite.load import BUILT_IN, load_suite

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
CORPUS = ROOT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus of public logs is not beside this clone")
HOSTILE = "<b>[red]]]> ``` <script>document.title='x'</script> ![a](//a.invalid)"
CORE_RUNS = [
    "acc_single_dygraph",
    "acc_single_static",
    "acc_dp_dygraph",
    "acc_dp_static",
    "acc_sharding_static",
    "acc_mp_static",
]


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    report: dict | None = None

    @property
    def text(self):
        """Both streams, with wrapped lines joined."""
        return " ".join((self.out + self.err).split())

    def run(self, name):
        return next(run for run in self.report["runs"] if run["name"] == name)

    def kinds(self, name):
        return {finding["kind"] for finding in self.run(name)["findings"]}


@functools.cache
def trained_runs():
    """The built-in runs that the tests train: all that have a name of their own, and every sixth of the others.

    All of them would not fit into the 40 minutes that the tests may take. The nightly job trains them all, and so do
    the tests if ACCURACY_ALL_RUNS is set.
    """
    suite = load_suite(BUILT_IN)
    runs = suite.select(suite.all_tasks)
    generated = [run for run in runs if "+" in run.name]
    sample = generated[:: 1 if os.environ.get("ACCURACY_ALL_RUNS") else 6]
    named = [run for run in runs if "+" not in run.name]
    looked_into = suite.run("families+family=gpt+relation=generation")
    corrected = next(run for run in generated if "sharding_v2_padding" in run.spec.args)  # No named run has it.
    return suite.with_references(suite.with_partners([*named, *sample, looked_into, corrected]))


def read_report(path):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(path.read_text(), parse_constant=refuse) if path.exists() else None


def accuracy_process(*args, python=sys.executable, **options):
    """Run `python -m ARGS...` as a user would."""
    done = subprocess.run([python, "-m", *map(str, args)], capture_output=True, text=True, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


class Night:
    """A copy of real logs and their truth, with ways to damage them."""

    def __init__(self, logs, groundtruth, cli):
        self.logs, self.groundtruth, self._cli = logs, groundtruth, cli
        self.truth = groundtruth / "gpt.cpu.yaml"

    def check(self, *args):
        return self._cli("check", "--logs", self.logs, "--groundtruth", self.groundtruth, *args)

    def update(self, *args):
        return self._cli("update", "--logs", self.logs, "--groundtruth", self.groundtruth, "--reason", "Why", *args)

    def files(self, run="*", rank="*"):
        return sorted(self.logs.glob(f"{run}/workerlog.{rank}"))

    def edit(self, change, run="*", rank="*"):
        files = self.files(run, rank)
        assert files
        for path in files:
            changed = change(path.read_text())
            assert changed != path.read_text()
            path.write_text(changed)

    def rewrite(self, field, change, run="*", rank="*", steps=range(1, 21)):
        """Replace a field's text at some steps with `change(its value)`."""

        def line(match):
            if int(match[1]) not in steps:
                return match[0]
            return re.sub(rf"(, {field}: )([-+.\de]+)", lambda found: found[1] + change(float(found[2])), match[0])

        self.edit(lambda text: re.sub(r"global step (\d+),.*", line, text), run, rank)

    def shift(self, by, run="*", rank="*", steps=range(1, 21)):
        """Move the loss, and the reference's shard losses with it."""
        self.rewrite(r"loss\w*", lambda value: f"{value + by:.9f}", run, rank, steps)

    def set_status(self, run, **status):
        (self.logs / run / "status.json").write_text(json.dumps(status))


def row(text, step):
    return re.search(rf".*global step {step},.*\n", text)[0]


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


ROWS = 'for step in 1 2 3; do echo "global step $step, loss: 0.$((9 - step))00000"; done'
GOOD_SCRIPT = f'{ROWS} >"$ACCURACY_LOG_DIR/workerlog.0"'


def write_suite(folder, scripts, **run_keys):
    """A suite of shell scripts, one run each. The first is the reference; the truth fits `GOOD_SCRIPT`."""
    (folder / "groundtruth").mkdir(parents=True, exist_ok=True)
    for name, script in scripts.items():
        (folder / f"{name}.sh").write_text(script)
    suite = {
        "schema": 1,
        "defaults": {"logs": "log_dir"},
        "tasks": {"all": {"runs": list(scripts)}},
        "recipes": {"toy": {"reference": next(iter(scripts)), "steps": 3, "limits": {"loss": {"atol": 1e-6}}}},
        "runs": {name: {"script": f"{name}.sh", "recipe": "toy", **run_keys} for name in scripts},
    }
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))
    (folder / "groundtruth" / "toy.cpu.yaml").write_text(
        "schema: 1\nrecipe: toy\nplatform: cpu\nrevision: 1\nreason: Toy\ndate: 2026-01-05\n"
        "steps: {1: {loss: 0.8}, 2: {loss: 0.7}, 3: {loss: 0.6}}\n"
    )
    return folder / "suite.yaml"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def printing(*losses, pause=0):
    """A script that logs these losses, one a step."""
    lines = (f'echo "global step {step}, loss: {loss:.9f}"; sleep {pause}' for step, loss in enumerate(losses, 1))
    return f'{{ {"; ".join(lines)}; }} >"$ACCURACY_LOG_DIR/workerlog.0"'


def git(*args, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *map(str, args)], capture_output=True, text=True, check=check).stdout


def commit_all(message):
    """Commit the working folder, in a repository that is made if need be, and return the commit."""
    git("init")
    Path(".gitignore").write_text("logs*/\nreport.json\n")
    git("add", "--all")
    git("commit", "--allow-empty", "--message", message)
    return git("rev-parse", "--short=12", "HEAD").strip()


def start_check(*args):
    command = [sys.executable, "-m", "accuracy.check", *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)


def probed_rows(folder, rank=0):
    """The steps of a worker log that was made from the probe's records."""
    lines = (folder / f"workerlog.{rank}").read_text().splitlines()
    rows = [dict(field.split("=") for field in line.split()) for line in lines if line.startswith("step=")]
    return [{name: float(value) for name, value in row.items()} for row in rows]
