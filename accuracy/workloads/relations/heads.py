"""A family's classifiers and its embedding model, against their formulas on the decoder's hidden states."""

import importlib
from typing import Any

import numpy as np
import paddle
from scipy.special import log_expit, log_softmax

from accuracy.workloads.data import PADDING_TOKEN
from accuracy.workloads.relations.errors import Doubles
from accuracy.workloads.relations.trial import Trial

# Each row is padded on the right, after this many tokens.
LENGTHS = np.array([16, 9, 1, 12])
ROWS = np.arange(len(LENGTHS))
CLASSES = 3
TEMPERATURE = 0.02


def check(trial: Trial) -> None:
    checks = {
        "ForSequenceClassification": _classify_rows,
        "ForTokenClassification": _classify_tokens,
        "SentenceEmbedding": _embed_rows,
    }
    real = np.arange(trial.batch.inputs.shape[1]) < LENGTHS[:, None]
    tokens = paddle.to_tensor(np.where(real, np.maximum(trial.batch.inputs, PADDING_TOKEN + 1), PADDING_TOKEN))
    for head in trial.cases({head: head for head in trial.family.record.heads}):
        checks[head](trial, head, tokens)


def _build(trial: Trial, head: str, tokens: Any, **settings: Any) -> tuple[Any, Doubles]:
    """Return the model, and its decoder's hidden states. GPT knows a pad as the end of the text."""
    family = trial.family
    config = family.config(pad_token_id=PADDING_TOKEN, eos_token_id=PADDING_TOKEN, **settings)
    model = getattr(importlib.import_module(family.model_class.__module__), family.record.prefix + head)(config)
    trial.seed_weights(model)
    model.eval()
    return model, next(model.children())(tokens, return_dict=True).last_hidden_state.numpy().astype(np.float64)


def _scores(model: Any, hidden: Doubles) -> Any:
    layer = model.score if hasattr(model, "score") else model.classifier
    return hidden @ layer.weight.numpy() + (0 if layer.bias is None else layer.bias.numpy())


def _cross_entropy(scores: Doubles, labels: Any) -> float:
    return float(-np.take_along_axis(log_softmax(scores, axis=-1), labels[..., None], axis=-1).mean())


def _classify_rows(trial: Trial, head: str, tokens: Any) -> None:
    """A row is scored at its last real token. The labels' type and number choose the loss."""
    flags = np.eye(CLASSES, dtype=np.float32)[ROWS % CLASSES]
    problems: list[tuple[int, Any, Any]] = [
        (CLASSES, ROWS % CLASSES, _cross_entropy),
        (CLASSES, flags, lambda scores, labels: -log_expit(scores * (2 * labels - 1)).mean()),
        (1, flags[:, :1], lambda scores, labels: np.square(scores - labels).mean()),
    ]
    for classes, labels, formula in problems:
        model, hidden = _build(trial, head, tokens, num_labels=classes)
        loss = model(tokens, labels=paddle.to_tensor(labels))[0]
        trial.errors.loss(float(loss), formula(_scores(model, hidden[ROWS, LENGTHS - 1]), labels))


def _classify_tokens(trial: Trial, head: str, tokens: Any) -> None:
    model, hidden = _build(trial, head, tokens, num_labels=CLASSES)
    labels = trial.batch.inputs % CLASSES
    loss = model(tokens, labels=paddle.to_tensor(labels))[0]
    trial.errors.loss(float(loss), _cross_entropy(_scores(model, hidden), labels))


def _embed_rows(trial: Trial, head: str, tokens: Any) -> None:
    """Two queries have two passages each, of which the first is the right one."""
    model, hidden = _build(trial, head, tokens, embedding_negatives_cross_device=False)
    places = [np.array([[0, 3], [1, 4]]), np.stack([ROWS, LENGTHS - 1], axis=1)]
    loss = model(*({"input_ids": tokens, "embedding_indices": paddle.to_tensor(place)} for place in places))
    directions = hidden / np.linalg.norm(hidden, axis=-1, keepdims=True)
    queries, passages = (directions[tuple(place.T)] for place in places)
    trial.errors.loss(float(loss), _cross_entropy(queries @ passages.T / TEMPERATURE, np.array([0, 2])))
