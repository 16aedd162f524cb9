"""The built-in suite, for real, against the shipped truth."""

import math
import re
import shutil

import pytest
from support import CORE_RUNS, ROOT, read_report, trained_runs

from accuracy.parsing.log import read_log

RUNS = trained_runs()


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_run(matrix, run):
    result = matrix.outcome.run(run.name)
    assert result["verdict"] == ("known_defect" if run.spec.known_defect else "pass"), result["findings"]


def test_the_night_passes_and_prints_its_corrections(matrix):
    assert matrix.outcome.code == 0, matrix.outcome.out
    assert "gpt2" in matrix.outcome.report["tasks_not_run"]
    applied = {name for run in matrix.outcome.report["runs"] for name in run["corrections"]}
    assert applied == {path.stem for path in ROOT.glob("accuracy/workloads/corrections/[a-z]*.py")}
    assert all(correction in matrix.outcome.out for correction in applied)
    assert not [name for name in CORE_RUNS if matrix.outcome.run(name)["corrections"]]


def test_the_environment_is_left_nowhere_and_nothing_litters(matrix):
    files = [path for path in matrix.root.rglob("*") if path.is_file()]
    assert len(files) > len(CORE_RUNS)
    assert not [path for path in files if matrix.secret.encode() in path.read_bytes()]
    assert {path.name for path in matrix.root.iterdir()} == {"logs", "tmp"}


def test_the_recipe_can_show_bugs(matrix):
    table = read_log(matrix.logs / "acc_single_dygraph" / "workerlog.0").table
    assert table["loss"].iloc[0] - table["loss"].iloc[-1] >= 0.5
    assert 5 <= (table["grad_norm"] > 1.0).sum() <= 15
    assert "fact unused_tokens=0" in (matrix.logs / "acc_single_dygraph" / "workerlog.0").read_text()
    warm_up = [5e-3 * step / 5.4 for step in range(1, 6)]
    cosine = [3e-4 + 4.7e-3 * (1 + math.cos(math.pi * (step - 5.4) / 12.6)) / 2 for step in range(6, 19)]
    assert table["lr"].tolist() == pytest.approx([*warm_up, *cosine, 3e-4, 3e-4], rel=1e-5)


@pytest.mark.parametrize("name", [run.name for run in RUNS if "experts_held" in run.spec.facts])
def test_rounding_decides_no_choice_of_an_expert(matrix, name):
    log = "".join(path.read_text() for path in (matrix.logs / name).glob("workerlog.*"))
    gaps = [float(gap) for gap in re.findall(r"narrowest_choice=([\d.e+-]+)", log)]
    assert min(gaps) > 1e-5


@pytest.mark.parametrize("recipe", ["llama", "llama_tied", "qwen2", "context", "lora", "dropout"])
def test_the_clip_of_a_dense_recipe_both_acts_and_rests(matrix, recipe):
    path = matrix.logs / f"acc_{recipe}_single" / "workerlog.0"
    clip = float(re.search(r"flag grad_clip=([\d.]+)", path.read_text())[1])
    assert 3 <= (read_log(path).table["grad_norm"] > clip).sum() <= 9


def test_the_2021_parser_still_reads_our_lines(matrix):
    path = matrix.logs / "acc_dp_static" / "workerlog.1"
    fields = [line.split(",") for line in re.findall("global step.*", path.read_text())]
    assert [float(row[3].split(":")[1]) for row in fields] == read_log(path).table["loss"].tolist()
    assert all(row[6].startswith(" learning rate: ") for row in fields)


@pytest.mark.parametrize(
    ("source", "posing_as"),
    [
        ("acc_mp_dygraph", "acc_mp_sp_dygraph"),
        ("acc_dp_dygraph", "acc_sharding1_dygraph"),
        ("acc_sharding1_dygraph", "acc_sharding2_dygraph"),
        ("acc_sharding2_dygraph", "acc_sharding3_dygraph"),
        ("acc_mp_dygraph", "acc_pp_dygraph"),
        ("acc_mp_static", "acc_fleet_mp_static"),
        ("acc_fleet_dp_static", "acc_fleet_sharding_static"),
        ("acc_mp_dygraph", "acc_auto_mp_dygraph"),
        ("acc_mp_static", "acc_tuner_train"),
        ("acc_embedding_data", "acc_embedding_columns"),
        ("acc_accumulate_whole", "acc_accumulate_micro"),
        ("acc_single_dygraph", "acc_recompute_core_attn"),
        ("acc_single_dygraph", "acc_resume_dygraph"),
        ("acc_resume_dygraph", "acc_resume_dygraph_to_static"),
        ("acc_vocabulary_sp_overlap", "acc_vocabulary_split_loss"),
        ("acc_vocabulary_split_loss", "acc_vocabulary_sp_overlap"),
        ("acc_llama_pp", "acc_interleaved_1f1b"),
        ("acc_interleaved_1f1b", "acc_interleaved_overlap"),
        ("acc_interleaved_1f1b", "acc_interleaved_fthenb"),
        ("acc_interleaved_fthenb", "acc_interleaved_balanced"),
        ("acc_lora_tp", "acc_lora_tp_sp"),
        ("acc_reshard_v1_to_v2", "acc_reshard_sharding_to_tp"),
        ("acc_dropout_single", "acc_dropout_recompute_core_attn"),
        ("acc_dropout_single", "acc_dropout_resume"),
        ("acc_scaler_mp", "acc_scaler_pp"),
        ("acc_float16_sharding2", "acc_float16_sharding3"),
        ("acc_trainer_mp", "acc_trainer_pp"),
        ("acc_trainer_dp", "acc_trainer_reshard"),
    ],
)
def test_the_right_numbers_from_a_neighbouring_mode_are_broken(matrix, cli, tmp_path, source, posing_as):
    # Without status.json, which names its run, only the facts can tell the two apart.
    shutil.copytree(matrix.logs / source, tmp_path / posing_as, ignore=shutil.ignore_patterns("status*.json"))
    outcome = cli("check", "--logs", tmp_path, "--task", posing_as)
    assert outcome.code == 3
    assert outcome.kinds(posing_as) <= {"mode_not_proven", "missing_fact"}


def test_the_whole_night_can_be_recorded_and_then_passes(matrix, cli):
    where = ["--logs", matrix.logs, "--groundtruth", "truth"]
    assert cli("update", *where, "--reason", "Again").code == 0
    assert cli("check", *where).code == 0
    assert read_report(matrix.logs / "result.json") == matrix.outcome.report
