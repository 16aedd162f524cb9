"""Suite and truth files: mistakes are refused with file and line, and harmless variants read the same."""

import re

import pytest
from support import DATA, replace_in

from accuracy.errors import UsageError
from accuracy.suite.load import load_suite
from accuracy.truth.store import load_truth
from accuracy.yamlfile import read_document


@pytest.fixture
def suite(tmp_path):
    """The first release's built-in suite, which no longer changes."""
    path = tmp_path / "suite.yaml"
    path.write_text((DATA / "formats" / "accuracy.yaml").read_text().replace("script: scripts/", "script: "))
    for script in re.findall(r"script: ([\w.]+)", path.read_text()):
        (tmp_path / script).touch()
    return path


def line_of(path, text):
    return path.read_text()[: path.read_text().index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("schema: 1", "schema: 2", "Upgrade accuracy-suite"),
        ("revision: 1", "revision: one", "valid integer"),
        ("revision: 1", "revison: 1", "Did you mean 'revision'?"),
        ("date: ", "date: 2026-13-01 #", "month"),
        ("recipe: gpt", "recipe: bert", "truth of bert"),
        ("  8: {", "  7:  {", "already on line"),
        ("  8: {loss: ", "  8: {loss: .nan, x: ", "finite"),
        ("  8: {loss: ", "  8: {loss: true, x: ", "valid number"),
        ("  8: {loss: ", "  8: {loss: [", "invalid YAML"),
        ("  8: {", "  eight: {", "valid integer"),
        ("reason: ", "reason: !!python/name:os.getcwd ", "invalid YAML"),
    ],
)
def test_a_bad_truth_is_refused_with_its_line(night, old, new, said):
    replace_in(night.truth, old, new)
    before = night.truth.read_bytes()
    for outcome in night.check(), night.update():
        assert outcome.code == 2
        assert f"{night.truth}:{line_of(night.truth, new)}: " in outcome.err
        assert said in outcome.err
    assert night.truth.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"[1, 2]", b"\x80\x81", b"a: \x00", b"[" * 5000])
def test_a_truth_that_is_no_mapping_is_refused(night, content):
    night.truth.write_bytes(content)
    outcome = night.check()
    assert outcome.code == 2
    assert f"{night.truth}:1: " in outcome.err


def test_a_bad_truth_is_refused_before_anything_launches(night, cli, tmp_path):
    night.truth.write_text("schema: 9")
    assert cli("check", "--groundtruth", night.groundtruth).code == 2
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_copies_read_the_same(night, encoding):
    original = load_truth(night.groundtruth, "gpt", "cpu")
    night.truth.write_text(night.truth.read_text(), encoding=encoding, newline="\r\n")
    assert load_truth(night.groundtruth, "gpt", "cpu") == original


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("    combine: mean", "    combin: mean", "Did you mean 'combine'?"),
        ("lr: {rtol: 1e-5}", "lr: {rtoll: 1e-5}", "Did you mean 'rtol'?"),
        ("lr: {rtol: 1e-5}", "lr: {rtol: -1e-5}", "greater than or equal to 0"),
        ("lr: {rtol: 1e-5}", "lr: {rtol: .inf}", "finite"),
        ("reference: acc_single_dygraph", "reference: acc_singel_dygraph", "Did you mean 'acc_single_dygraph'?"),
        ("script: acc_dp_static.sh", "script: gone.sh", "there is no"),
        ("shards: [0, 1]", "shards: [0, 2]", "without gaps"),
        ("default: [single,", "default: [singel,", "Did you mean 'single'?"),
        ("  acc_mp_static:", "  ../escape:", "a name starts with"),
        ("aliases: [mp-static]", "aliases: [single]", "already names"),
        ("&all_data {equals: 0/1}", "&all_data {}", "give equals"),
        ("&all_data {equals: 0/1}", "&all_data {by_rank: [a, b]}", "one value for each"),
        ("limits:\n      loss: {atol: 2e-6}", "limits:\n      los: {atol: 2e-6}", "Did you mean 'loss'?"),
    ],
)
def test_a_bad_suite_is_refused_with_its_line(suite, old, new, said):
    replace_in(suite, old, new)
    with pytest.raises(UsageError) as refusal:
        load_suite(suite)
    assert str(refusal.value).startswith(f"{suite}:{line_of(suite, new)}: ")
    assert said in str(refusal.value)


def test_a_platform_overrides_a_run_which_overrides_its_recipe(suite):
    replace_in(suite, "    steps: 20\n", "    steps: 20\n    platform_limits: {A100: {loss: {atol: 1e-4}}}\n")
    run = load_suite(suite).runs["acc_mp_static"]
    assert [run.limits(platform)["loss"].atol for platform in ("cpu", "A100")] == [2e-6, 1e-4]
    assert run.limits("A100")["lr"].rtol == 1e-5


def test_selection_takes_tasks_aliases_and_runs_once_each():
    runs = load_suite().select(["mp-static", "single-card", "acc_single_static", "mp"])
    assert [(run.task, run.name) for run in runs] == [
        ("single", "acc_single_dygraph"),
        ("single", "acc_single_static"),
        ("mp", "acc_mp_static"),
    ]


@pytest.mark.parametrize(
    ("text", "said"), [("```yaml\nschema: 1\n```\n", "backticks"), ("runs:\n\ta: {}\n", "not tabs")]
)
def test_what_a_paste_leaves_behind_is_named(write, text, said):
    with pytest.raises(UsageError, match=said):
        load_suite(write(text))


def test_a_mapping_that_overrides_a_merged_key_can_itself_be_merged(tmp_path):
    """The last mapping is less deep, so it is read before the one that it merges."""
    path = tmp_path / "suite.yaml"
    path.write_text("base: &base {loss: 1, lr: 1}\na: {b: &wide {<<: *base, loss: 2}}\nwider: {<<: *wide, lr: 3}\n")
    document = read_document(path, None).data
    assert document["a"]["b"] == {"loss": 2, "lr": 1}
    assert document["wider"] == {"loss": 2, "lr": 3}
