"""`init` finds the log that a trainer writes to a file."""

import sys
from pathlib import Path

import pytest
import yaml
from support import git

from accuracy.suite.load import load_suite

PRELUDE = """\
import json, os, sys, time, uuid
from pathlib import Path
rows = [(step, round(5 - step / 100 + 0.01 * ("--bug" in sys.argv), 7) + 1e-7) for step in (10, 20, 30)]
lines = "".join(json.dumps({"step": step, "loss": loss}) + "\\n" for step, loss in rows)
table = "step,train_loss\\n" + "".join(f"{step},{loss}\\n" for step, loss in rows)
def save(path, text, mode="w"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, mode) as file:
        file.write(text)
save("out/predictions.csv", "1,0.25\\n2,0.75\\n3,0.5\\n4,0.125\\n")
save("out/train_results.json", '{"train_loss": 9.5, "epoch": 1.0}')
"""
EVENTS = """
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.event_file_writer import EventFileWriter
folder = f"runs/Jan05_{time.time_ns()}_host"
for scalars in rows, []:
    writer = EventFileWriter(folder)
    for step, loss in scalars:
        writer.add_event(Event(step=step, summary={"value": [{"tag": "train/loss", "simple_value": loss}]}))
    writer.close()
"""
# What the trainer does after the prelude, and the glob that finds its log.
TRAINERS = {
    "a new folder each time, beside a bar": (
        "print('Epoch 0: 50%|#  | 7/14 [00:01<00:01, 9.1it/s, loss=4.9]')\n"
        "save(f'lightning_logs/version_{len(list(Path().glob(\"lightning_logs/*\")))}/metrics.csv', table)",
        "lightning_logs/version_*/metrics.csv",
    ),
    "beside the last draw of a wrapped bar": (
        "print('Epoch 1/1 \\u2501\\u2501 10/10 0:00:00 v_num: 0.000 train_loss: 4.700 val_loss:\\n  9.500')\n"
        "save('out/metrics.csv', table)",
        "out/metrics.csv",
    ),
    "appended": ("save('out/train.jsonl', lines, 'a')", "out/train.jsonl"),
    "rewritten": ("save('out/train.csv', table)", "out/train.csv"),
    "a file a rank": ("for rank in 0, 1: save(f'out/rank{rank}.jsonl', lines)", "out/rank*.jsonl"),
    "checkpoints": (
        "for size in 2, 3: save(f'out/checkpoint-{size}0/trainer_state.json', "
        "json.dumps({'log_history': [{'step': s, 'loss': x} for s, x in rows[:size]]}))",
        "out/checkpoint-30/trainer_state.json",
    ),
    "MLflow": (
        "save(f'mlruns/0/{uuid.uuid4().hex}/metrics/loss', ''.join(f'17672000{s}000 {x} {s}\\n' for s, x in rows))",
        "mlruns/*/*/metrics/loss",
    ),
    "two event files": (EVENTS, "runs/*/*.tfevents.*"),
}


def trainer(body):
    Path("train.py").write_text(PRELUDE + body)
    return "--", sys.executable, "train.py"


@pytest.mark.parametrize("kind", TRAINERS)
def test_three_commands_gate_a_trainer_that_logs_to_a_file(cli, kind):
    body, glob = TRAINERS[kind]
    # The trial must tell its own log from what an earlier run left.
    assert cli("init", *trainer(body)).code == 0
    Path("accuracy.yaml").unlink()
    outcome = cli("init", *trainer(body))
    run = load_suite().runs["train"]
    assert (run.globs, list(run.steps), run.spec.ranks) == ([glob], [10, 20, 30], 2 if "rank" in kind else 1)
    assert f"in {glob}." in outcome.text
    assert cli("update", "--reason", "First").code == 0
    assert [cli("check", *flags).code for flags in ((), ("--", "--bug"))] == [0, 1]


def test_rows_in_the_output_win_over_a_file_unless_it_is_named(cli):
    command = trainer("print(lines)\nsave('out/train.csv', table)")
    assert (cli("init", *command).code, load_suite().runs["train"].globs) == (0, [])
    Path("accuracy.yaml").unlink()
    assert (cli("init", "--logs", "out/t*.csv", *command).code, load_suite().runs["train"].globs) == (0, ["out/t*.csv"])


def test_a_bar_alone_is_taken_with_a_warning(cli):
    bar = "for s, x in rows: print(f'50%|#  | {s}/30 [00:01<00:01, 9.1it/s, loss={x}]')"
    outcome = cli("init", *trainer(bar))
    assert (outcome.code, list(load_suite().runs["train"].steps)) == (0, [10, 20, 30])
    assert "Warning: the loss is read from a progress bar" in outcome.text


def test_a_folder_that_the_command_names_is_searched(cli, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "run7"
    assert cli("init", *trainer("save(sys.argv[1][6:] + '/log.csv', table)"), f"--out={outside}").code == 0
    assert load_suite().runs["train"].globs == [str(outside / "log.csv")]


def test_a_log_from_before_the_trial_is_not_taken(cli):
    Path("old.csv").write_text("step,loss\n1,2.5\n2,2.4\n")
    silent, named = cli("init", *trainer("")), cli("init", "--logs", "old.csv", *trainer(""))
    assert (silent.code, named.code) == (3, 3)
    assert "accuracy init --logs" in silent.text
    assert "old.csv" in named.text
    assert not Path("accuracy.yaml").exists()
    assert not Path(".gitignore").exists()


def test_a_suite_maps_any_column(cli):
    log = "tick,objective,clip/before\n5,2.500000,{}\n6,2.400000,0.250000\n"
    run = {
        "command": ["cat", "train.csv"],
        "steps": [5, 6],
        "read": {"columns": {"tick": "step", "objective": "loss", "clip/before": "grad_norm"}},
        "limits": {"loss": {"atol": 1e-6}, "grad_norm": {"rtol": 1e-4}},
    }
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {"train": run}}))
    Path("train.csv").write_text(log.format("0.500000"))
    assert (cli("update", "--reason", "First").code, cli("check").code) == (0, 0)
    Path("train.csv").write_text(log.format("0.600000"))
    assert [finding["metric"] for finding in cli("check").run("train")["findings"]] == ["grad_norm"]


def test_git_is_left_with_only_what_should_be_committed(cli):
    git("init")
    Path(".gitignore").write_bytes(b"logs/\r\nreport.json\r\nout")
    assert cli("init", *trainer("print(lines)")).code == 0
    assert cli("update", "--reason", "First").code == 0
    assert Path(".gitignore").read_bytes() == b"logs/\r\nreport.json\r\nout\r\n/groundtruth/.lock\r\n/.lock\r\n"
    untracked = git("ls-files", "--others", "--exclude-standard").split()
    assert untracked == [".gitignore", "accuracy.yaml", "groundtruth/train.cpu.yaml", "train.py"]


def test_check_judges_every_row_that_parse_shows(cli):
    log = Path("train.log")
    log.write_text("step 1 loss: 4.8123456\nstep 2 loss: 4.5517456\nstep 3 loss: 4.3309456\n")
    assert cli("init", "--", "cat", log).code == 0
    assert (cli("update", "--reason", "First").code, cli("check").code) == (0, 0)

    log.write_text(log.read_text() + "Step 4 | Training loss: 99.5\n")
    assert "99.5" in cli("parse", log).out
    assert cli("check").code != 0
    assert cli("compare", "groundtruth/train.cpu.yaml", log).code != 0


@pytest.mark.parametrize(
    "arguments",
    [["--hf_token", "hunter2"], ["api_key=hunter2"], ["https://me:hunter2@example.invalid"], ["--login", "x-hunter2"]],
)
def test_a_secret_is_refused_before_the_trial(cli, monkeypatch, arguments):
    monkeypatch.setenv("HUB_TOKEN", "x-hunter2")
    outcome = cli("init", *trainer("print(lines)"), *arguments)
    assert (outcome.code, [path.name for path in Path().iterdir()]) == (2, ["train.py"])
    assert "environment variable" in outcome.text
    assert "hunter2" not in outcome.text


def test_the_remedy_for_a_secret_works(cli, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up-1234")
    trainer("assert sys.argv[2] == 'made-up-1234'\nprint(lines)")
    script = f'{sys.executable} train.py --hf_token "$HF_TOKEN" "$@"'
    assert cli("init", "--", "bash", "-c", script, "train", "--eos_token", "</s>", "--max_token", "512").code == 0
    assert "made-up-1234" not in Path("accuracy.yaml").read_text()


def test_a_suite_that_appears_during_the_trial_is_kept(cli):
    outcome = cli("init", *trainer("print(lines)\nsave('accuracy.yaml', 'mine')"))
    assert (outcome.code, Path("accuracy.yaml").read_text()) == (2, "mine")


def test_the_built_in_suite_is_copied_whole_or_not_at_all(cli):
    Path("groundtruth").write_text("mine")
    assert cli("init", "--builtin").code == 3
    assert [path.read_text() for path in Path().rglob("*") if path.is_file()] == ["mine"]
