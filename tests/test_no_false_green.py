"""For any shape of run and any single damage, `check`, `compare` and `merge` agree that it is no pass."""

import os
import random
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st
from toy_logs import TRACEBACK

STEPS = range(1, 9)
# The launch that a stitched log resumes at.
RESUMED_AT = 5


@dataclass(frozen=True)
class Shape:
    ranks: int
    combine: str
    reports: list
    shards: list
    source: str
    segments: str | None
    truth_has_shards: bool
    seed: int

    @property
    def shard_count(self):
        return max(self.shards) + 1


@st.composite
def shapes(draw, fewest_shards=1):
    combine = draw(st.sampled_from(["mean"] if fewest_shards > 1 else ["equal", "mean", "one"]))
    ranks = draw(st.integers(fewest_shards, 4))
    count = 1 if combine == "one" else draw(st.integers(fewest_shards, ranks))
    # The last ranks report, as in a pipeline.
    reports = list(range(ranks - count, ranks))
    shard_count = draw(st.integers(fewest_shards, count)) if combine == "mean" else 1
    source = draw(st.sampled_from(["log_dir", "globs", "stdout"]))
    segments = draw(st.sampled_from([None, "last", "stitch"]))
    shards = [position % shard_count for position in range(count)]
    return Shape(ranks, combine, reports, shards, source, segments, draw(st.booleans()), draw(st.integers(0, 999)))


def healthy_rows(shape):
    """Return the rows of a one-card reference, and those of each reporting rank."""
    numbers, count = random.Random(shape.seed), shape.shard_count
    whole, by_rank = [], {rank: [] for rank in shape.reports}
    for step in STEPS:
        losses = [7 - step / 4 + numbers.uniform(-0.5, 0.5) for _ in range(count)]
        tokens = [numbers.randint(50, 500) for _ in range(count)]
        mean = sum(loss * weight for loss, weight in zip(losses, tokens, strict=True)) / sum(tokens)
        shared = {"step": step, "grad_norm": numbers.uniform(0.5, 2)}
        whole.append(shared | {"loss": mean, "tokens": sum(tokens)})
        for shard in range(count) if shape.truth_has_shards and count > 1 else ():
            whole[-1] |= {f"loss_shard{shard}of{count}": losses[shard], f"tokens_shard{shard}of{count}": tokens[shard]}
        for rank, shard in zip(shape.reports, shape.shards, strict=True):
            by_rank[rank].append(shared | {"loss": losses[shard], "tokens": tokens[shard]})
    return whole, by_rank


def line(row, prefix=""):
    fields = [f"{name}: {value:.9f}" if isinstance(value, float) else f"{name}: {value}" for name, value in row.items()]
    return prefix + ", ".join(fields) + "\n"


def launches(shape, by_rank):
    """Return the rows of each launch, by rank. With `last`, an earlier launch went wrong."""
    if shape.segments == "last":
        return [{rank: [row | {"loss": 99.5 + row["step"]} for row in rows] for rank, rows in by_rank.items()}, by_rank]
    if shape.segments == "stitch":
        return [
            {rank: [row for row in rows if (row["step"] >= RESUMED_AT) == later] for rank, rows in by_rank.items()}
            for later in (False, True)
        ]
    return [by_rank]


def texts_of(shape, by_rank):
    """Return each file that the run writes."""
    if shape.source != "stdout":
        parts = launches(shape, by_rank)
        return {rank: "".join("env device=cpu\n" + "".join(map(line, p[rank])) for p in parts) for rank in by_rank}
    text = ""
    for part in launches(shape, by_rank):
        rows = sorted(((row["step"], rank, row) for rank in part for row in part[rank]), key=lambda entry: entry[:2])
        text += "env device=cpu\n" + "".join(line(row, f"[rank{rank}]: ") for _, rank, row in rows)
    return {0: text}


def write_suite(shape, whole, texts, exit_code):
    Path("whole.log").write_text("env device=cpu\n" + "".join(map(line, whole)))
    script = ""
    for rank, text in texts.items():
        Path(f"text{rank}").write_text(text)
        target = {"log_dir": f'>"$ACCURACY_LOG_DIR/workerlog.{rank}"', "globs": f">rank{rank}.out", "stdout": ""}
        script += f"cat text{rank} {target[shape.source]}\n"
    Path("run.sh").write_text(f"{script}exit {exit_code}\n")
    limits = {"loss": {"atol": 1e-6}, "grad_norm": {"atol": 1e-6}, "tokens": {"atol": 0}}
    counts = [shape.shard_count] if shape.truth_has_shards and shape.shard_count > 1 else []
    run = {key: getattr(shape, key) for key in ("ranks", "combine", "reports", "shards", "segments")}
    run |= {"script": "run.sh", "recipe": "toy", "logs": ["rank*.out"] if shape.source == "globs" else shape.source}
    suite = {
        "schema": 1,
        "recipes": {"toy": {"reference": "whole", "steps": len(STEPS), "limits": limits, "shard_counts": counts}},
        "runs": {"whole": {"command": ["cat", "whole.log"], "recipe": "toy"}, "split": run},
    }
    Path("accuracy.yaml").write_text(yaml.safe_dump(suite))


@contextmanager
def new_folder():
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def exit_codes(cli, shape, whole, texts, exit_code=0):
    """Launch the run for real, and return what each command says of it."""
    with new_folder():
        write_suite(shape, whole, texts, exit_code)
        Path("recorded/whole").mkdir(parents=True)
        Path("recorded/whole/workerlog.0").write_text(Path("whole.log").read_text())
        assert cli("update", "--logs", "recorded", "--task", "whole", "--reason", "First").code == 0
        how = ["--atol", "1e-6", "--metric", "grad_norm,tokens"]
        how += ["--segments", shape.segments] if shape.segments else []
        return {
            "check": cli("check", "--task", "split").code,
            "compare": cli("compare", "groundtruth/toy.cpu.yaml", "logs/latest/split", *how).code,
            "merge": cli("merge", "logs", "--task", "split").code,
        }


def examples(count):
    """Each example launches processes, so none is shrunk."""
    return settings(max_examples=count, suppress_health_check=list(HealthCheck), phases=[Phase.generate])


@examples(30)
@given(shapes())
def test_an_undamaged_run_passes_everywhere(cli, shape):
    whole, by_rank = healthy_rows(shape)
    assert exit_codes(cli, shape, whole, texts_of(shape, by_rank)) == {"check": 0, "compare": 0, "merge": 0}


def change(**new):
    def damage(by_rank, rank, index):
        by_rank[rank][index] |= {name: make(by_rank[rank][index][name]) for name, make in new.items()}

    return damage


ROW_DAMAGE = {
    "a loss past its limit": change(loss=lambda loss: loss + 1e-4),
    "a norm past its limit": change(grad_norm=lambda norm: norm + 2e-6),
    "a token more": change(tokens=lambda tokens: tokens + 1),
    "a NaN loss": change(loss=lambda _: float("nan")),
    "an infinite norm": change(grad_norm=lambda _: float("inf")),
    "NaN tokens": change(tokens=lambda _: float("nan")),
    "a loss that is no number": change(loss=lambda _: "None"),
    "a lost row": lambda by_rank, rank, index: by_rank[rank].pop(index),
    "a row twice": lambda by_rank, rank, index: by_rank[rank].insert(index, by_rank[rank][index]),
    "a lost field": lambda by_rank, rank, index: by_rank[rank][index].pop("grad_norm"),
    "a rank with no rows": lambda by_rank, rank, _: by_rank[rank].clear(),
    "a lost rank": lambda by_rank, rank, _: by_rank.pop(rank),
}


@pytest.mark.parametrize("damage", ROW_DAMAGE)
@examples(7)
@given(shapes(), st.data())
def test_a_damaged_row_or_rank_passes_nowhere(cli, damage, shape, data):
    whole, by_rank = healthy_rows(shape)
    rank, index = data.draw(st.sampled_from(shape.reports)), data.draw(st.integers(0, len(STEPS) - 1))
    ROW_DAMAGE[damage](by_rank, rank, index)
    assert set(exit_codes(cli, shape, whole, texts_of(shape, by_rank)).values()) <= {1, 3}


FILE_DAMAGE = {
    "an empty file": lambda text: "",
    "a file cut in its last number": lambda text: text[: text.rindex("loss: ") + 9],
    "a traceback": lambda text: text + TRACEBACK,
}


@pytest.mark.parametrize("damage", [*FILE_DAMAGE, "an exit code", "the log of other data"])
@examples(5)
@given(shapes(), st.data())
def test_a_damaged_file_passes_nowhere(cli, damage, shape, data):
    whole, by_rank = healthy_rows(shape)
    texts = texts_of(shape, by_rank)
    rank = data.draw(st.sampled_from(list(texts)))
    if damage in FILE_DAMAGE:
        texts[rank] = FILE_DAMAGE[damage](texts[rank])
    elif damage == "the log of other data":
        texts[rank] = texts_of(shape, healthy_rows(Shape(**vars(shape) | {"seed": shape.seed + 1}))[1])[rank]
    assert set(exit_codes(cli, shape, whole, texts, int(damage == "an exit code")).values()) <= {1, 3}


@pytest.mark.parametrize("damage", ["swapped", "doubled", "weightless"])
@examples(6)
@given(shapes(fewest_shards=2))
def test_no_shard_answers_for_another(cli, damage, shape):
    whole, by_rank = healthy_rows(shape)
    first, second = shape.reports[:2]
    if damage == "swapped":
        # The mean of two swapped shards is the same mean, so only a truth that knows each shard can tell.
        assume(shape.truth_has_shards)
        by_rank[first], by_rank[second] = by_rank[second], by_rank[first]
    elif damage == "doubled":
        by_rank[second] = by_rank[first]
    else:
        by_rank = {rank: [row | {"tokens": 0, "loss": 50.5} for row in rows] for rank, rows in by_rank.items()}
    assert set(exit_codes(cli, shape, whole, texts_of(shape, by_rank)).values()) <= {1, 3}


def launch_after_recording(cli, shape, damage, *check_args):
    """Record the truth from a healthy launch of all runs, do some damage, and return what two nights then say."""
    whole, by_rank = healthy_rows(shape)
    with new_folder():
        write_suite(shape, whole, texts_of(shape, by_rank), 0)
        assert cli("update", "--reason", "First").code == 0
        damage(whole, by_rank)
        codes = [cli("check", *check_args).code for _ in range(2)]
        return {*codes, cli("check", "--failed").code if not check_args else codes[0]}


@examples(3)
@given(shapes(fewest_shards=2))
def test_errors_that_cancel_in_the_mean_pass_nowhere(cli, shape):
    def damage(whole, by_rank):
        tokens = {shard: by_rank[rank] for rank, shard in zip(shape.reports, shape.shards, strict=True)}
        for rank, shard in zip(shape.reports, shape.shards, strict=True):
            sign = {0: 1, 1: -1}.get(shard, 0)
            by_rank[rank] = [row | {"loss": row["loss"] + sign * 50 / row["tokens"]} for row in tokens[shard]]
        write_suite(shape, whole, texts_of(shape, by_rank), 0)

    assert launch_after_recording(cli, shape, damage) == {1}


@examples(3)
@given(shapes())
def test_no_retry_turns_green(cli, shape):
    def damage(whole, by_rank):
        moved = {rank: [row | {"loss": row["loss"] * 1.05} for row in rows] for rank, rows in by_rank.items()}
        write_suite(shape, whole, texts_of(shape, moved), 0)

    assert launch_after_recording(cli, shape, damage, "--against", "logs/latest") == {1}


@pytest.mark.parametrize(
    "script", ["touch rank*.out", 'for log in rank*.out; do cp "$log" saved; mv saved "$log"; done']
)
@examples(2)
@given(shapes())
def test_the_numbers_of_an_earlier_launch_pass_nowhere(cli, script, shape):
    shape = Shape(**vars(shape) | {"source": "globs"})
    assert launch_after_recording(cli, shape, lambda *_: Path("run.sh").write_text(script)) == {3}
