"""Someone else's trainer: `init`, where its logs are, and how its ranks report."""

import json
import os
import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml
from ruamel.yaml import YAML
from support import ROOT, replace_in

from accuracy.suite.load import load_suite

TRAINER = """\
import sys
for step in range(0, 30, 10):
    print(f"iter {step} | loss {5 - step / 10 + 0.01 * ('--bug' in sys.argv and step > 0):.7f} | lr 1.00000e-03")
"""
ROWS = "for step in 1 2 3; do echo step=$step loss=$((9 - step)).000000; done"


def own_suite(script, name="train", **keys):
    run = {"command": ["bash", "-c", script], "steps": 3, "limits": {"loss": {"atol": 1e-6}}} | keys
    Path("accuracy.yaml").write_text(yaml.safe_dump({"schema": 1, "runs": {name: run}}))


def test_three_commands_make_a_gate(cli):
    trainer = Path("my $(touch pwned) trainer.py")
    trainer.write_text(TRAINER)
    assert cli("init", "--", "python", trainer, "--steps", "30", "no", "1e-6", "007").code == 0
    run = load_suite().runs["train"]
    assert run.spec.command == ["python", str(trainer), "--steps", "30", "no", "1e-6", "007"]
    assert (list(run.steps), list(run.limits("cpu"))) == ([0, 10, 20], ["loss", "lr"])

    untrue = cli("check")
    assert (untrue.code, untrue.kinds("train")) == (3, {"missing_truth"})
    assert "Record it: python -m accuracy.update --logs logs/" in untrue.text
    assert cli("update", "--reason", "first baseline").code == 0
    assert cli("check").code == 0
    assert cli("check", "--", "--bug").run("train")["first_bad_step"] == 10
    assert {path.name for path in Path().iterdir()} == {
        trainer.name,
        ".gitignore",
        "accuracy.yaml",
        "groundtruth",
        "logs",
        "report.json",
    }


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ([], 2, "--"),
        (["no-such-program"], 3, "cannot start no-such-program"),
        (["bash", "-c", "echo ValueError: no data; exit 1"], 3, "ValueError: no data"),
        (["echo", "hello"], 3, "Nothing was written"),
    ],
)
def test_init_writes_nothing_for_a_command_that_cannot_be_judged(cli, command, code, said):
    outcome = cli("init", *["--", *command] * bool(command))
    assert outcome.code == code
    assert said in outcome.text
    assert not Path("accuracy.yaml").exists()


@pytest.mark.parametrize("args", [["--steps", "3", "--", "true"], ["--builtin"]])
def test_init_overwrites_nothing(cli, args):
    Path("accuracy.yaml").write_text("mine")
    assert cli("init", *args).code == 2
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_the_built_in_suite_copied_out_is_the_same_suite(cli, tmp_path):
    built_in = load_suite()
    assert cli("init", "--builtin").code == 0
    copy = load_suite()
    assert copy.groundtruth.resolve() == tmp_path / "groundtruth"
    for name, run in built_in.runs.items():
        assert (copy.runs[name].home / copy.runs[name].spec.script).read_text() == (
            run.home / run.spec.script
        ).read_text()
        assert copy.runs[name].limits("cpu") == run.limits("cpu")


def test_the_published_schema_is_current_and_fits_every_suite(cli):
    published = (ROOT / "docs" / "suite.schema.json").read_text()
    schema = json.loads(published)
    assert json.loads(cli("init", "--schema").out) == schema
    for path in ROOT / "scripts" / "suite.yaml", *ROOT.glob("examples/*/accuracy.yaml"):
        jsonschema.validate(load_yaml_1_2(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"schema": 1, "runs": {"a": {"comand": ["true"]}}}, schema)


def load_yaml_1_2(path):
    """As editors do, for which 1e-6 is a number."""
    return YAML(typ="safe", pure=True).load(path)


def test_names_and_paths_stay_text(cli):
    folder = Path("a b; $(touch pwned)")
    folder.mkdir()
    own_suite(f'{ROWS} >"$OUT"', name="my run", cwd=str(folder), env={"OUT": "x $y.txt"}, logs="x $y.txt")
    assert cli("update", "--reason", "First").code == 0
    replace_in(Path("accuracy.yaml"), "9 - step", "8 - step")
    outcome = cli("check")
    assert shlex.split(outcome.run("my run")["reproduce"])[-2:] == ["--task", "my run"]
    assert not list(Path().rglob("pwned"))


@pytest.mark.parametrize("name", ["../up", "a/b", "/abs", "..", "result.json"])
def test_a_name_cannot_lead_out_of_its_folder(cli, name):
    own_suite(ROWS, name=name)
    assert cli("check").code == 2
    assert not Path("logs").exists()


def test_yesterdays_file_is_refused(cli):
    own_suite(f"{ROWS} >rank0.txt", logs="rank*.txt")
    assert cli("update", "--reason", "First").code == 0
    own_suite("true", logs="rank*.txt")
    assert cli("check").kinds("train") >= {"stale_log"}
    os.utime("rank0.txt", (1, 1))
    assert cli("check").kinds("train") >= {"stale_log"}


def test_a_file_that_is_appended_to_counts_from_the_launch(cli):
    own_suite(f"{ROWS} >>out.txt", logs="out.txt")
    assert cli("update", "--reason", "First").code == 0
    assert cli("check").code == 0
    own_suite("echo started >>out.txt", logs="out.txt")
    assert cli("check").code == 3


def test_a_file_that_is_written_anew_with_the_same_start_counts_whole(cli):
    own_suite(f"{ROWS} >out.txt", logs="out.txt")
    assert cli("update", "--reason", "First").code == 0
    own_suite(f"exec >out.txt; sleep 2; {ROWS}; echo done", logs="out.txt")
    assert cli("check").code == 0


def ranks(*losses):
    lines = (
        f"echo [rank{rank}]: step=$step loss=$((9 - step)).{loss:06} tokens={tokens}"
        for rank, (loss, tokens) in enumerate(losses)
    )
    return f"for step in 1 2 3; do {'; '.join(lines)}; done"


@pytest.mark.parametrize(
    ("script", "keys", "code"),
    [
        (ranks((500000, 1), (500000, 1)), {"combine": "equal"}, 0),
        (ranks((500000, 1), (500009, 1)), {"combine": "equal"}, 1),
        (ranks((200000, 1), (600000, 3)), {"combine": "mean"}, 0),
        (ranks((200000, 3), (600000, 1)), {"combine": "mean"}, 1),
        (ranks((0, 1), (500000, 1)), {"combine": "one", "reports": [1]}, 0),
        (ranks((500000, 1), (0, 1)), {"combine": "one", "reports": [1]}, 1),
        (ranks((500000, 1)), {"combine": "equal"}, 3),
    ],
)
def test_how_ranks_combine(cli, script, keys, code):
    own_suite(ranks((500000, 4)))
    assert cli("update", "--reason", "First").code == 0
    suite = yaml.safe_load(Path("accuracy.yaml").read_text())
    suite["runs"]["two"] = {"command": ["bash", "-c", script], "reference": "train", "ranks": 2} | keys
    Path("accuracy.yaml").write_text(yaml.safe_dump(suite))
    assert cli("check").code == code


def test_a_new_device_adds_a_file_and_changes_none(cli):
    own_suite(f'echo "env device=${{DEVICE:-cpu}}"; {ROWS}')
    cli("update", "--reason", "First")
    before = Path("groundtruth/train.cpu.yaml").read_bytes()
    own_suite(f"echo env device=NVIDIA H100; {ROWS}")
    lacking = cli("check")
    assert lacking.code == 3
    assert (
        cli(*shlex.split(lacking.run("train")["update"].replace("...", "New").replace("python -m accuracy.", ""))).code
        == 0
    )
    assert cli("check").code == 0
    assert {path.name for path in Path("groundtruth").glob("*.yaml")} == {"train.cpu.yaml", "train.nvidia-h100.yaml"}
    assert Path("groundtruth/train.cpu.yaml").read_bytes() == before


@pytest.mark.parametrize(("second", "code"), [(93, 0), (94, 1)])
def test_the_ranks_tokens_may_add_up_to_more_digits_than_any_prints(cli, second, code):
    limits = {"loss": {"atol": 1e-6}, "tokens": {"atol": 0}}
    own_suite(ranks((500000, 162)), limits=limits)
    assert cli("update", "--reason", "First").code == 0
    suite = yaml.safe_load(Path("accuracy.yaml").read_text())
    command = ["bash", "-c", ranks((500000, 69), (500000, second))]
    suite["runs"]["two"] = {"command": command, "reference": "train", "ranks": 2, "combine": "mean", "limits": limits}
    Path("accuracy.yaml").write_text(yaml.safe_dump(suite))
    assert cli("check").code == code
