"""A planted bug of each stage, and of the harness. `accuracy faults` runs them all."""

from pathlib import Path

from support import replace_in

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


def test_a_gate_with_loose_limits_fails_the_proof(cli):
    cli("init", "--builtin")
    for limit in ["loss: {atol: 1e-6}"] * 2 + ["grad_norm: {rtol: 1e-4}", "param_norm: {rtol: 1e-4}"]:
        replace_in(Path("accuracy.yaml"), limit, limit.replace("1e-", "1e+"))
    outcome = cli("faults", *chosen("wrong_beta2"), "--gate-2021")
    (fault,) = outcome.report["faults"]
    assert (outcome.code, fault["caught"], fault["caught_in_2021"]) == (1, False, False)
