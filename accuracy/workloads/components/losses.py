"""The options of Paddle's cross-entropy, and the gates of experts that no family uses, against their formulas."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import paddle
from paddlenlp.transformers import moe_layer
from paddlenlp.transformers.moe_gate import PretrainedMoEGate
from scipy.special import log_softmax, logsumexp, softmax

from accuracy.workloads.relations.errors import Doubles, relative_error

TOKENS, CLASSES = 12, 4
IGNORED, SMOOTHING = 2, 0.2


def facts() -> dict[str, object]:
    logits = np.random.RandomState(0).uniform(-2, 2, (TOKENS, CLASSES))
    errors = {"cross_entropy": _cross_entropy_errors(logits), "gates": _gate_errors(logits)}
    return {f"{name}_error": f"{max(found):.3e}" for name, found in errors.items()}


def _tensor(array: Doubles) -> Any:
    return paddle.to_tensor(array, "float32")


def _cross_entropy_errors(logits: Doubles) -> list[float]:
    labels, weights = np.arange(TOKENS) ** 3 % 7 % CLASSES, np.linspace(0.5, 2, CLASSES)
    scores, counted = -log_softmax(logits, axis=1), labels != IGNORED
    losses, by_label = scores[np.arange(TOKENS), labels], weights[labels]
    soft = softmax(logits[::-1], axis=1)
    cases: list[tuple[Any, dict[str, Any], Any]] = [
        (labels, {"ignore_index": IGNORED}, losses[counted].mean()),
        (labels, {"ignore_index": IGNORED, "reduction": "sum"}, losses[counted].sum()),
        (np.full(TOKENS, IGNORED), {"ignore_index": IGNORED}, 0),
        (labels, {"weight": _tensor(weights)}, np.average(losses, weights=by_label)),
        (labels, {"weight": _tensor(weights), "ignore_index": IGNORED}, np.average(losses, weights=by_label * counted)),
        (labels, {"label_smoothing": SMOOTHING}, (1 - SMOOTHING) * losses.mean() + SMOOTHING * scores.mean()),
        (soft.astype(np.float32), {"soft_label": True}, (soft * scores).sum(axis=1).mean()),
    ]
    loss = paddle.nn.functional.cross_entropy
    return [
        relative_error(loss(_tensor(logits), paddle.to_tensor(targets), **options).numpy(), expected, 1.0)
        for targets, options, expected in cases
    ]


def _gate(**options: Any) -> Any:
    gate = PretrainedMoEGate(SimpleNamespace(), CLASSES, 1, use_rts=False, top2_2nd_expert_sampling=False, **options)
    gate.scoring_func = "softmax"
    return gate


def _seats(scores: Doubles, choices: int, capacity: int) -> Doubles:
    """By token, expert and seat. All first choices are seated first, and a full expert drops a token."""
    seats, taken = np.zeros((*scores.shape, capacity)), [0] * CLASSES
    for experts in np.argsort(-scores, axis=1).T[:choices]:
        for token, expert in enumerate(experts):
            if taken[expert] < capacity:
                seats[token, expert, taken[expert]] = 1
                taken[expert] += 1
    return seats


def _gate_errors(logits: Doubles) -> list[float]:
    scores, errors = softmax(logits, axis=1), []
    first_choices = np.eye(CLASSES)[scores.argmax(axis=1)]
    for options in {"capacity_factor": 1.5}, {"drop_tokens": False}:
        capacity, weights, _, _, balancing_loss, _ = _gate(**options).top2gating(_tensor(logits))
        expected = scores[..., None] * _seats(scores, 2, capacity)
        expected /= np.maximum(expected.sum(axis=(1, 2), keepdims=True), 1e-9)
        errors.append(relative_error(weights.numpy(), expected))
        errors.append(
            relative_error(balancing_loss.numpy(), CLASSES * scores.mean(axis=0) @ first_choices.mean(axis=0))
        )

    # An expert's share is 6 of the 24 choices.
    _, weights, *_ = _gate(drop_policy="position", capacity_factor=0.7).topkgating(_tensor(scores[None]))
    errors.append(relative_error(weights.numpy(), scores[..., None] * _seats(scores, 2, int(6 * 0.7))))

    _, _, dispatched, *_ = _gate(min_capacity=TOKENS).top1gating(_tensor(logits))
    errors.append(relative_error(dispatched.numpy(), _seats(scores, 1, TOKENS)))
    # The exponential of these logits is too large for float32.
    errors.append(
        relative_error(_gate()._cal_z_loss(_tensor(60 * logits)).numpy(), np.mean(logsumexp(60 * logits, 1) ** 2))
    )
    return [*errors, _round_trip_error(logits)]


def _round_trip_error(tokens: Doubles) -> float:
    """Each token is sent to two seats and combined again, which multiplies it by the sum of its two weights."""
    seats = paddle.to_tensor(np.random.RandomState(0).permutation(2 * TOKENS).reshape(TOKENS, 2))
    sent = moe_layer.dispatching(_tensor(tokens), [paddle.ones([TOKENS, 1])] * 2, seats, CLASSES, TOKENS // 2)
    combined = moe_layer.combining(sent, [_tensor(tokens[:, :1]), _tensor(tokens[:, 1:2])], seats)
    return relative_error(combined.numpy(), tokens * tokens[:, :2].sum(axis=1, keepdims=True))
