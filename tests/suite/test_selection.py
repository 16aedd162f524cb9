"""`--explore` and `--shard`."""

from pathlib import Path

import pytest
from toy_logs import write_matrix

from accuracy.suite.load import load_suite
from accuracy.suite.selection import explored_runs, shard_of


@pytest.fixture
def suite():
    write_matrix("    stored_truth: false\n")
    return load_suite(Path("accuracy.yaml"))


def names(runs):
    return [run.name for run in runs]


def test_a_seed_gives_the_same_further_runs_and_another_seed_others(suite):
    first, again, other = (names(explored_runs(suite, ["modes"], 5, seed)) for seed in "112")
    assert first == again != other
    assert len(set(first) - set(suite.runs)) == 5
    assert len(explored_runs(suite, ["modes"], 1000, "1")) + len(suite.runs) == 3 * 2 * 2 * 2


def test_the_shards_are_even_and_each_has_its_reference(suite):
    runs = suite.select(["modes"])
    shards = [names(shard_of(suite, runs, number, 3)) for number in (1, 2, 3)]
    assert all(shard[0] == "modes+plain" for shard in shards)
    assert sorted(name for shard in shards for name in shard[1:]) == sorted(names(runs[1:]))
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


def test_shards_that_explore_merge_into_one_night(cli, suite):
    def check(number):
        return cli("check", "--shard", f"{number}/2", "--explore", 2, "--seed", 7, "--log-root", f"parts/{number}")

    assert "--seed 7" in check(1).text
    assert "--shard 2/2" in cli("merge", "parts").text
    check(2)
    merged = cli("merge", "parts")
    assert (merged.code, len(merged.report["runs"]), merged.report["seed"]) == (0, len(suite.runs) + 2, "7")
    assert merged.run("modes+plain")["options"]["sharding"] == "none"


def test_list_shows_options_and_names_runs_on_request(cli, suite):
    listed = cli("list").text
    assert "sharding none, stage1, stage2" in listed
    assert "modes+" not in listed
    assert len(cli("list", "--task", "modes").out.splitlines()) == len(suite.runs)
