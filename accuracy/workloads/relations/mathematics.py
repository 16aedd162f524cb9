"""One card against its stored truth and against mathematics. Two routes cannot show what is wrong on both."""

import inspect
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import paddle
import paddlenlp.transformers
from scipy.special import log_softmax

from accuracy.workloads import log
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.models.experts import Mixture, SwitchBalanced
from accuracy.workloads.models.records import FAMILIES, NOT_DECODERS
from accuracy.workloads.relations import heads
from accuracy.workloads.relations.errors import SMALLEST_SHARE, Doubles, Result, relative_error
from accuracy.workloads.relations.trial import Trial
from accuracy.workloads.weights import generator_for

STEP = 1e-7
# A setting is idle if it moves the loss and the gradients' norm by less than this.
SMALLEST_EFFECT = 1e-5


def truth(trial: Trial) -> None:
    """Log the loss and the gradient norm under each setting of the record as a step, for the stored truth."""
    record, model = trial.family.record, trial.build()
    first = trial.step(model)
    trial.log_step("whole rows", first)
    trial.log_step("padded rows", trial.step(model, trial.padded_batch))
    paddle.seed(trial.family.flags.recipe.seed)
    trial.log_step("PaddleNLP's own initial weights", trial.step(trial.family.build()))
    for settings in filter(None, [record.dropout, *record.changes]):
        result = trial.step(trial.build(**settings))
        trial.log_step(str(settings), result)
        _expect_effect(trial, str(settings), result, first)
    for settings in trial.cases(record.variants):
        trial.log_step(str(settings), trial.step(trial.build(**settings), trial.padded_batch))
    trial.errors.expect(math.isfinite(first.gradient_norm), "a gradient is not finite")
    log.values("fact", {"trained_tensors": len(first.gradients)})


def settings_matter(trial: Trial) -> None:
    """The settings of --model_options must change the output. This is for those that are known not to."""
    family, options = trial.family, trial.family.flags.recipe.model_options
    changed = trial.step(trial.build())
    family.flags = replace(family.flags, recipe=replace(family.flags.recipe, model_options=""))
    _expect_effect(trial, options, changed, trial.step(trial.build()))


def _expect_effect(trial: Trial, case: str, changed: Result, unchanged: Result) -> None:
    effect = relative_error([changed.loss, changed.gradient_norm], [unchanged.loss, unchanged.gradient_norm])
    trial.errors.begin(case)
    trial.errors.expect(effect > SMALLEST_EFFECT, "the setting changes nothing")


def census(trial: Trial) -> None:
    """Every causal model that this PaddleNLP has must have a record."""
    sources = Path(inspect.getfile(paddlenlp.transformers)).parent.glob("*/modeling.py")
    found = {path.parent.name for path in sources if re.search(rb"(?m)^class \w+ForCausalLM\(", path.read_bytes())}
    guarded = {record.package for record in FAMILIES.values()}
    trial.errors.begin("census")
    trial.errors.expect(guarded <= found, f"PaddleNLP no longer has {', '.join(sorted(guarded - found))}")
    unguarded = ", ".join(sorted(found - guarded - set(NOT_DECODERS)))
    log.values("fact", {"unguarded_families": unguarded or "none"})
    if unguarded:
        log.values("fact", {"note.census": f"No run guards {unguarded}. CONTRIBUTING.md says how to add a family."})


def formulas_and_gradients(trial: Trial) -> None:
    model = trial.build()
    _loss_formula(trial, model)
    heads.check(trial)
    result = trial.step(model)
    with paddle.no_grad():
        if isinstance(trial.family, Mixture) and trial.begins("routing"):
            trial.family.forget_batches()
            trial.family.loss(model, trial.batch)
            trial.family.compare_routing(trial.batch, trial.errors.output, trial.errors.loss)
        if trial.begins("evaluation"):
            model.eval()
            trial.errors.loss(float(trial.family.loss(model, trial.batch)), result.loss, "the evaluated loss")
            model.train()
        if trial.begins("gradients"):
            _finite_differences(trial, model, result)


def _loss_formula(trial: Trial, model: Any) -> None:
    """The loss is the mean cross-entropy of the labels that are not masked, and 0 if all are."""
    batch = trial.batch
    first_row = np.arange(len(batch.labels))[:, None] == 0
    cases = {
        "loss+none_masked": replace(batch, labels=np.roll(batch.inputs, -1, axis=1)),
        "loss+some_masked": batch,
        "loss+some_masked+whole_row": replace(batch, labels=np.where(first_row, IGNORED_LABEL, batch.labels)),
        "loss+all_masked": replace(batch, labels=np.full_like(batch.labels, IGNORED_LABEL)),
    }
    for case in trial.cases(cases):
        result = trial.step(model, case)
        expected = _cross_entropy(trial, model, case)
        if isinstance(trial.family, SwitchBalanced) and model.config.output_router_logits:
            expected += model.config.router_aux_loss_coef * trial.family.auxiliary_loss(case)
        trial.errors.loss(result.loss, expected)
        trial.errors.expect(math.isfinite(result.gradient_norm), "a gradient is not finite")


def _cross_entropy(trial: Trial, model: Any, batch: Batch) -> float:
    """In NumPy, because the mean of Paddle's own function counts the masked labels too."""
    scores, labels = log_softmax(trial.logits(model, batch).astype(np.float64), axis=-1), batch.labels
    if trial.family.record.shifts_labels:
        scores, labels = scores[:, :-1], labels[:, 1:]
    counted = labels != IGNORED_LABEL
    chosen = np.take_along_axis(scores[counted], labels[counted][:, None], axis=-1)
    return float(-chosen.sum() / max(counted.sum(), 1))


def _finite_differences(trial: Trial, model: Any, result: Result) -> None:
    """Each gradient of the usual backward pass in float32, against a central difference of the model in float64.

    That difference is exact to about 1e-8, so all that is left between the two is float32's rounding, about 1e-6.
    """
    family, batch = trial.family, trial.batch

    def objective() -> float:
        return float(family.loss(model, batch)) + family.unreported_loss()

    with _in_float64(model):
        trial.errors.loss(result.loss, float(family.loss(model, batch)), "the loss in float32")
        errors = _slope_errors(objective, model, result)
    trial.errors.by_tensor("gradient_error", errors)
    log.values("fact", {"gradients_checked": len(errors)})


def _slope_errors(objective: Callable[[], float], model: Any, result: Result) -> dict[str, float]:
    """For each parameter, the error of the objective's slope along one direction, as a share of the gradient's norm."""
    errors = {}
    for name, parameter in model.named_parameters():
        if not parameter.stop_gradient:
            gradient = result.gradients[name].astype(np.float64)
            size = max(float(np.linalg.norm(gradient)), SMALLEST_SHARE * result.gradient_norm)
            direction = _direction(name, gradient, size)
            error = abs(_slope(objective, parameter, direction) - float(np.vdot(gradient, direction))) / size
            errors[name] = math.inf if math.isnan(error) else error
    return errors


def _direction(name: str, gradient: Doubles, size: float) -> Doubles:
    """Random steps show an error in any element. The gradient itself is added to show a wrong factor in full."""
    steps: Doubles = generator_for(name, 0).standard_normal(gradient.shape)
    return (steps if np.vdot(steps, gradient) > 0 else -steps) + gradient / size


def _slope(objective: Callable[[], float], parameter: Any, direction: Doubles) -> float:
    start = parameter.numpy()
    parameter.set_value(start + STEP * direction)
    ahead = objective()
    parameter.set_value(start - STEP * direction)
    behind = objective()
    parameter.set_value(start)
    return (ahead - behind) / (2 * STEP)


@contextmanager
def _in_float64(model: Any) -> Iterator[None]:
    """The models ask for float32 in their norms, softmaxes and losses. For now, that means float64."""
    cast, astype, to_tensor, einsum = paddle._C_ops.cast, paddle.Tensor.astype, paddle.to_tensor, paddle.einsum

    def wide(dtype: Any) -> Any:
        return paddle.float64 if str(dtype) in ("float32", "paddle.float32") else dtype

    model.to(dtype="float64")
    paddle.set_default_dtype("float64")
    with (
        mock.patch.object(paddle._C_ops, "cast", lambda tensor, dtype: cast(tensor, wide(dtype))),
        mock.patch.object(paddle.Tensor, "astype", lambda tensor, dtype: astype(tensor, wide(dtype))),
        mock.patch.object(paddle, "to_tensor", lambda data, dtype=None, **named: to_tensor(data, wide(dtype), **named)),
        mock.patch.object(paddle, "einsum", lambda rule, *given: einsum(rule, *(astype(x, "float64") for x in given))),
    ):
        yield
    paddle.set_default_dtype("float32")
