"""Virtual Head Attention folds into plain grouped-query attention, written here in NumPy."""

import numpy as np
import pytest

from accuracy.workloads.flags import parse_flags

WIDTH, HEADS, GROUPS, SIZE, RANK = 256, 8, 2, 32, 16


def grouped_query_attention(x, queries, keys, values, outputs):
    future = np.triu(np.full((len(x), len(x)), -np.inf), 1)
    result = 0
    for head in range(HEADS):
        group = head // (HEADS // GROUPS)
        scores = np.exp(x @ queries[head] @ (x @ keys[group]).T / np.sqrt(SIZE) + future)
        result = result + scores / scores.sum(-1, keepdims=True) @ x @ values[group] @ outputs[head]
    return result


def test_premix_and_postmix_fold_away():
    import paddle

    from accuracy.workloads.models.vha import VirtualHeadAttention

    random = np.random.RandomState(0)
    layer = VirtualHeadAttention(WIDTH, HEADS, GROUPS)
    # V is not zero here, as it is at the start of training, so that a wrong postmix shows.
    weights = {name: random.normal(0, 0.3 if "vha" in name else 0.05, p.shape) for name, p in layer.named_parameters()}
    for name, parameter in layer.named_parameters():
        parameter.set_value(weights[name].astype("float32"))
    assert sum(array.size for array in weights.values()) == 115_744

    narrow = np.split(weights["q_proj.weight"], HEADS // GROUPS, axis=1)
    queries = [slot @ premix for premix in weights["vha_premix_weight"] for slot in narrow]
    keys, values = (np.split(weights[f"{name}_proj.weight"], GROUPS, axis=1) for name in "kv")
    mixing = np.eye(HEADS) + weights["vha_postmix_V"] @ weights["vha_postmix_U"].T
    blocks = np.split(weights["out_proj.weight"], HEADS)
    outputs = [sum(mixing[head, source] * blocks[head] for head in range(HEADS)) for source in range(HEADS)]

    x = random.normal(size=(2, 9, WIDTH))
    mask = paddle.to_tensor(np.triu(np.full((1, 1, 9, 9), -1e4), 1))
    actual = layer(paddle.to_tensor(x, "float32"), None, None, mask).numpy()
    expected = [grouped_query_attention(row, queries, keys, values, outputs) for row in x]
    np.testing.assert_allclose(actual, expected, atol=2e-5)


def test_the_initial_premix_keeps_the_queries_size_and_the_postmix_is_the_identity():
    from accuracy.workloads.models.vha import VHA

    shapes = {"a.vha_premix_weight": (GROUPS, RANK, SIZE), "a.vha_postmix_U": (800, 2), "a.vha_postmix_V": (8, 2)}
    premixes, reads, writes = VHA(parse_flags(["--seed", "1"])).seeded_weights(shapes).values()
    for premix in premixes:
        np.testing.assert_allclose(premix @ premix.T, SIZE / RANK * np.eye(RANK), atol=1e-6)
    assert not np.array_equal(*premixes)
    assert reads.std() == pytest.approx(0.01, rel=0.05)
    assert not writes.any()
