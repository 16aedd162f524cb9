"""A planted bug of each stage is caught, and every planted bug is reached. `accuracy faults` catches them all."""

from dataclasses import replace
from pathlib import Path

from support import CORE_RUNS, replace_in

from accuracy.commands.faults.catalogue import FAULTS
from accuracy.commands.faults.trials import RAN_FILE
from accuracy.launch.process import Job, Launch
from accuracy.runs.execute import execute_all
from accuracy.suite.load import load_suite

STAGES = {
    "causal_mask_leaks": "forward",
    "sum_for_mean": "gradient",
    "schedule_off_by_one": "schedule",
    "wrong_beta2": "optimizer",
    "worker_dies": None,
}
# The first of them is planted in a static graph, which shows no activation.
PHASES = {
    "causal_mask_leaks": "gradient",
    "sum_for_mean": "backward",
    "schedule_off_by_one": "update",
    "wrong_beta2": "update",
}


def chosen(*names):
    return [word for name in names for word in ("--fault", name)]


def test_each_stage_is_caught_and_named_from_the_logs_alone(cli):
    outcome = cli("faults", *chosen(*STAGES, "two_threads", "other_mkl_path"))
    assert outcome.code == 0, outcome.out
    faults = outcome.report["faults"]
    assert {fault["name"]: fault["stage"] for fault in faults if fault["caught"]} == STAGES
    assert all(fault["margin"] >= 10 for fault in faults if fault["stage"])
    assert {fault["name"]: fault["location"]["phase"] for fault in faults if fault["stage"]} == PHASES
    for fault in faults:
        again = cli("check", "--logs", fault["log_dir"])
        assert (again.code, again.run(fault["run"])["stage"]) == (1 if fault["stage"] else 3, fault["stage"])
    log = (Path(faults[1]["log_dir"]) / faults[1]["run"] / "workerlog.0").read_text()
    assert "sum_for_mean" not in log


def forked(run):
    """A core run with the flags of its script, through the fork server."""
    if run.name not in CORE_RUNS:
        return run
    flags = (run.home / run.spec.script).read_text().split("\npretrain ")[1].split()[1:-1]
    return replace(run, spec=run.spec.model_copy(update={"script": "run.sh", "args": ["pretrain", "$recipe", *flags]}))


def test_the_code_of_every_fault_runs(tmp_path):
    """One step is enough for that, or one step after a resume."""
    suite, jobs = load_suite(), []
    for fault in FAULTS:
        run = forked(suite.run(fault.run))
        flags = ["--max_steps", "9" if run.spec.segments else "1"] if run.steps else []
        jobs.append(Job(run, tmp_path / fault.name, fault.name, flags, {"ACCURACY_FAULT": fault.name}))
    execute_all(jobs, Launch())
    assert [job.label for job in jobs if not (job.folder / RAN_FILE).exists()] == []


def test_a_fault_that_is_never_reached_is_broken_and_named(cli, monkeypatch):
    astray = [replace(fault, run="fleet+plain") for fault in FAULTS if fault.name == "lora_scale_dropped"]
    monkeypatch.setattr("accuracy.commands.faults.FAULTS", astray)
    outcome = cli("faults", *chosen("lora_scale_dropped"), "--no-locate")
    (fault,) = outcome.report["faults"]
    assert (outcome.code, fault["ran"], fault["caught"]) == (3, False, False)
    assert "never called the planted code" in outcome.text


def test_a_gate_with_loose_limits_fails_the_proof(cli):
    cli("init", "--builtin")
    for limit in ["loss: {atol: 1e-6}"] * 2 + ["grad_norm: {rtol: 1e-4}", "param_norm: {rtol: 1e-4}"]:
        replace_in(Path("accuracy.yaml"), limit, limit.replace("1e-", "1e+"))
    outcome = cli("faults", *chosen("wrong_beta2"), "--gate-2021")
    (fault,) = outcome.report["faults"]
    assert (outcome.code, fault["caught"], fault["caught_in_2021"]) == (1, False, False)
