"""The search, on made-up tensors whose fingerprints NumPy computes. tests/training/ has real trainers."""

import gzip
import math

import numpy as np
import pytest
from fingerprinting import damaging, numbers_of, train_step
from support import DATA, ROOT

from accuracy.errors import UsageError
from accuracy.locate.layouts import match
from accuracy.locate.pieces import Piece, distance
from accuracy.locate.search import search
from accuracy.suite.load import load_suite
from accuracy.truth.fingerprints import StepPrints, load_fingerprints, save_fingerprints
from accuracy.truth.schema import StepTable
from accuracy.truth.store import load_truth

RANDOM = np.random.default_rng(0)


def piece(array, kind="out"):
    return Piece.of(kind, array.shape, numbers_of(array, is_parameter=kind != "out"))


def held(*arrays, kind="out"):
    return {rank: [piece(array, kind)] for rank, array in enumerate(arrays)}


def located(change):
    return search({1: {0: train_step()}}, {1: {0: train_step(change)}}).location


@pytest.mark.parametrize("damage", [lambda x: x * 1.01, lambda x: x[:, ::-1], lambda x: np.roll(x, 1, 0), np.negative])
def test_the_distance_estimates_the_relative_error(damage):
    array = RANDOM.normal(size=(64, 48))
    error = np.linalg.norm(damage(array) - array) / np.linalg.norm(array)
    assert error / 5 < distance(piece(damage(array)), piece(array)) < error * 3


@pytest.mark.parametrize(
    "split",
    [
        lambda x: [x, x],
        lambda x: np.split(x, 2, axis=0),
        lambda x: np.split(x, 4, axis=2),
        lambda x: np.split(x, 2, axis=1),
        lambda x: [x[:5], x[5:]],
        lambda x: [part for half in np.split(x, 2, axis=0) for part in np.split(half, 2, axis=2)],
        lambda x: [half for half in np.split(x, 2, axis=0) for _ in range(2)],
    ],
    ids=["copies", "batch", "columns", "sequence", "uneven", "batch x columns", "batch x copies"],
)
def test_a_split_is_inferred_and_hides_no_error(split):
    array = RANDOM.normal(size=(8, 6, 16))
    assert match(held(array), held(*split(array))).distance < 1e-9
    *right, last = split(array)
    assert match(held(array), held(*right, last * 1.02)).distance > 2e-3


def test_flat_padded_slices_are_held_against_the_matrix():
    array = RANDOM.normal(size=(7, 9))
    slices = np.split(np.append(array, 0.0), 2)
    assert match(held(array, kind="grad"), held(*slices, kind="grad")).distance < 1e-9
    assert match(held(array, kind="grad"), held(*reversed(slices), kind="grad")).distance > 0.1


def test_a_vector_may_be_padded_but_wrong_copies_are_no_padding():
    vector = RANDOM.normal(size=16)
    assert match(held(vector, kind="grad"), held(np.append(vector, [0] * 32), kind="grad")).distance < 1e-9
    assert match(held(vector, kind="grad"), held(vector / 2, vector / 2, kind="grad")).ratio == pytest.approx(0.5)


def test_positions_that_are_dealt_in_a_zigzag_are_no_change_of_input():
    tokens, states = RANDOM.integers(99, size=(4, 8)), RANDOM.normal(size=(4, 8, 16))

    def step(positions, factor):
        tensors = [("in", "", tokens[:, positions]), ("out", "attention", states[:, positions] * factor)]
        prints = [(kind, name, 0, array.shape, numbers_of(array, False)) for kind, name, array in tensors]
        return StepPrints(tensors=prints, data=[("in", "")])

    ranks = {0: step([0, 1, 6, 7], 1.01), 1: step([2, 3, 4, 5], 1.01)}
    assert search({1: {0: step(slice(None), 1)}}, {1: ranks}).location.name == "attention"


def test_partial_sums_pass_only_where_they_are_allowed():
    array, part = RANDOM.normal(size=(2, 8, 16))
    assert match(held(array), held(part, array - part), sums=True).distance < 1e-9
    assert match(held(array), held(part, array - part)).distance > 0.1


@pytest.mark.parametrize("damage", [lambda x: x * 1.01, lambda x: np.roll(x, 1, -1)], ids=["scaled", "moved"])
@pytest.mark.parametrize(
    ("kind", "name", "phase"),
    [
        ("weight", "second.weight", "weights"),
        ("out", "second", "forward"),
        ("din", "second", "backward"),
        ("grad", "second.weight", "gradient"),
        ("used", "second.weight", "clip"),
        ("update", "second.weight", "update"),
    ],
)
def test_the_cause_is_named_and_not_its_effects(kind, name, phase, damage):
    location = located(damaging(kind, name, damage))
    assert (location.step, location.phase, location.name, location.ranks) == (1, phase, name, (0,))
    assert location.sure
    assert [(point.tensor, point.name) for point in location.profile if point.first] == [(kind, name)]


def test_a_scale_is_given_exactly_with_the_source():
    location = located(damaging("din", "second", lambda x: x * 1.03))
    assert (location.size, location.source) == (pytest.approx(0.03), "model.py:12")
    assert "1.03 times the right one" in location.detail


def test_another_batch_is_a_change_of_input():
    assert located(damaging("in", "", lambda x: x[::-1] + 1)).phase == "input"


@pytest.mark.parametrize(("loss", "blamed"), [(2.2, ("forward", "(the loss)")), (2.0, ("backward", "(the model)"))])
def test_a_loss_that_is_no_module_is_known_by_its_value(loss, blamed):
    right = train_step().model_copy(update={"loss": 2.0})
    wrong = train_step(damaging("dout", "", lambda x: x * 1.1)).model_copy(update={"loss": loss})
    location = search({1: {0: right}}, {1: {0: wrong}}).location
    assert (location.phase, location.name) == blamed
    assert search({1: {0: right}}, {1: {0: wrong}}, right_losses={1}).location.phase == "backward"


def test_the_gradients_of_a_step_that_should_overflow_are_not_compared():
    def overflowing(layer):
        spoil = damaging("grad", f"{layer}.weight", lambda x: x * math.inf)
        return train_step(lambda kind, name, x: np.zeros_like(x) if kind == "update" else spoil(kind, name, x))

    with np.errstate(invalid="ignore"):
        assert search({1: {0: overflowing("first")}}, {1: {0: overflowing("third")}}).location is None


def test_a_factor_on_most_gradients_does_not_blame_the_right_one():
    location = located(lambda kind, name, x: x * 2 if kind == "grad" and name != "first.weight" else x)
    assert {location.name, *location.others} == {"second.weight", "third.weight"}


def test_another_loss_scale_is_no_error():
    scaled = train_step(lambda kind, name, x: x * {("dout", ""): 8, ("grad", name): 1 / 8}.get((kind, name), 1))
    assert search({1: {0: train_step()}}, {1: {0: scaled.model_copy(update={"loss_scale": 8})}}).location is None


def test_a_tensor_that_is_not_finite_is_named():
    location = located(damaging("out", "second", lambda x: x * math.nan))
    assert (location.name, location.size) == ("second", None)
    assert "not finite" in location.detail


def test_rounding_is_no_location_and_a_small_margin_is_unsure():
    found = search({1: {0: train_step()}}, {1: {0: train_step(lambda _, __, x: x.astype("float32").astype(float))}})
    assert (found.location, found.compared) == (None, found.tensors)
    assert not located(damaging("out", "second", lambda x: x * (1 + 2.2e-5))).sure


def test_a_late_bug_is_found_at_its_step():
    clean = {step: {0: train_step(seed=step)} for step in (7, 8, 9)}
    late = clean | {8: {0: train_step(damaging("out", "third", lambda x: x * 1.01), seed=8)}}
    assert (search(clean, late).location.step, search(clean, late).steps) == (8, (7, 8))


def test_wrong_weights_after_a_gap_are_no_cause():
    wrong = train_step(damaging("weight", "first.weight", lambda x: x * 1.01))
    location = search({9: {0: train_step()}}, {9: {0: wrong}}).location
    assert not location.sure
    assert "earlier step" in location.doubt


def test_the_wrong_rank_of_several_copies_is_named():
    ranks = {0: train_step(), 1: train_step(damaging("update", "first.weight", lambda x: x * 2)), 2: train_step()}
    assert search({1: {0: train_step()}}, {1: ranks}).location.ranks == (1,)


def test_data_parallel_without_its_all_reduce_is_wrong_in_the_gradient():
    ranks = {0: train_step(rows=slice(4)), 1: train_step(rows=slice(4, 8))}
    assert search({1: {0: train_step()}}, {1: ranks}).location.phase == "gradient"


def test_a_pipelines_layers_get_the_names_of_the_whole_model():
    stage = train_step(damaging("out", "1", lambda x: x * 1.01), names=("0", "1", "2"))
    assert search({1: {0: train_step()}}, {1: {0: stage}}).location.name == "second"


@pytest.fixture
def truth():
    return load_truth(DATA / "groundtruth", "gpt", "cpu")


def test_stored_fingerprints_locate_in_their_last_step(tmp_path, truth):
    clean = {step: {0: train_step(seed=step)} for step in range(1, 21)}
    path = save_fingerprints(tmp_path, truth, clean)
    first = path.read_bytes()
    assert save_fingerprints(tmp_path, truth, clean).read_bytes() == first
    assert b"model.py" not in gzip.decompress(first)
    stored = load_fingerprints(tmp_path, truth)
    assert search(stored, clean).location is None
    late = clean | {20: {0: train_step(damaging("din", "third", lambda x: np.roll(x, 1, 1)), seed=20)}}
    assert (search(stored, late).location.step, search(stored, late).location.name) == (20, "third")


def test_fingerprints_of_another_curve_are_not_used(tmp_path, truth):
    save_fingerprints(tmp_path, truth, {1: {0: train_step()}})
    assert (
        load_fingerprints(tmp_path, truth.model_copy(update={"table": StepTable.of_rows({1: {"loss": 1.0}})})) is None
    )


def test_damaged_fingerprints_are_refused_with_the_remedy(tmp_path, truth):
    path = save_fingerprints(tmp_path, truth, {1: {0: train_step()}})
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UsageError, match="accuracy update"):
        load_fingerprints(tmp_path, truth)


def test_every_built_in_curve_that_asks_for_fingerprints_has_small_ones():
    folder = ROOT / "groundtruth"
    truths = [load_truth(folder, *path.name.split(".")[:2]) for path in folder.glob("*.cpu.yaml")]
    suite = load_suite()
    truths = [truth for truth in truths if suite.run(truth.reference).stores_fingerprints]
    assert len(truths) > 10
    assert [truth.recipe for truth in truths if len(truth.table.steps) and not load_fingerprints(folder, truth)] == []
    assert max(path.stat().st_size for path in folder.glob("*.fingerprints.json.gz")) < 200_000
