"""The optimizers' options and the clips against their formulas, and each optimizer against itself after a resume."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import nn
from paddle.distributed.fleet.utils.mix_precision_utils import MixPrecisionLayer, MixPrecisionOptimizer

from accuracy.workloads import device
from accuracy.workloads.cpu import loss_scaling

Arrays = list[NDArray[np.float64]]

SHAPES = ((5, 3), (7,), (2, 4))
# The size of each step's gradients. They fall and rise, so that each clip both acts and rests, and AMSGrad differs.
GRADIENT_SIZES = (3.0, 0.1, 0.05, 2.0, 0.2, 0.02)
RESUME_AFTER = 3


@dataclass(frozen=True)
class Adam:
    """The settings of one parameter."""

    learning_rate: float = 0.1
    beta1: float = 0.7
    beta2: float = 0.85
    epsilon: float = 0.01
    weight_decay: float = 0.3
    amsgrad: bool = False
    # Plain Adam adds the decay to the gradient, where AdamW keeps it apart.
    l2: float = 0.0


SETTINGS = {name: value for name, value in vars(Adam()).items() if name != "l2"}
# The other optimizers, with what each needs beside a learning rate.
OTHERS: dict[str, dict[str, Any]] = {
    "SGD": {},
    "Momentum": {"use_nesterov": True},
    "Adagrad": {},
    "Adadelta": {},
    "Adamax": {},
    "RMSProp": {"momentum": 0.5, "centered": True},
    "Lamb": {},
    "NAdam": {},
    "RAdam": {},
}


def facts() -> dict[str, object]:
    errors = {
        "adamw": _error(_adamw, [Adam()] * 3),
        "amsgrad": _error(lambda held: _adamw(held, amsgrad=True), [Adam(amsgrad=True)] * 3),
        "adam_l2": _error(_adam, [Adam(weight_decay=0, l2=0.3)] * 3),
        "adam_in_one_kernel": _error(
            lambda held: _adam(held, use_multi_tensor=True, weight_decay=None), [Adam(weight_decay=0)] * 3
        ),
        "whole_number_decay": np.maximum(
            _error(lambda held: _adamw(held, weight_decay=1), [Adam(weight_decay=1)] * 3),
            _error(lambda held: _adam(held, weight_decay=1), [Adam(weight_decay=0, l2=1)] * 3),
        ),
        "groups": _error(_grouped, [Adam(), Adam(0.05, 0.6, 0.9, 0.02, 0.1), Adam(weight_decay=0)]),
        "main_grad_groups": _error(_with_main_grad, [Adam()] * 3, resume=False),
        "set_rate": _error(_with_rate_set_later, [Adam(0.3)] * 3),
        "minimize": _error(Minimizing, [Adam()] * 3, resume=False),
        "rate_ratio": _error(_with_rate_ratios, [Adam(), Adam(0.025), Adam(0.3)]),
        "clip_value": _clip_error(
            nn.ClipGradByValue(0.9, -0.4), lambda every: [each.clip(-0.4, 0.9) for each in every]
        ),
        "clip_tensor": _clip_error(nn.ClipGradByNorm(1.3), lambda every: [_by_norm([each])[0] for each in every]),
        "clip_global": _clip_error(nn.ClipGradByGlobalNorm(1.3), _by_norm),
        "clip_global_skipping": _clip_error(nn.ClipGradByGlobalNorm(1.3, auto_skip_clip=True), _by_norm),
        "clip_in_place": _in_place_clip_error(),
    }
    changed = [name for name in OTHERS if not _survives_groups_and_resume(name)]
    return {
        **{f"{name}_error": f"{error:.3e}" for name, error in errors.items()},
        "optimizers_changed_by_resume": "+".join(changed) or "none",
        "layout.state_of_a_shared_weight": _names_in_a_sharded_checkpoint(),
    }


def _names_in_a_sharded_checkpoint() -> str:
    """A shared weight's state must go under the same one of its names in every layout, or another cannot load it."""
    model = nn.LayerDict({name: nn.Linear(2, 2, bias_attr=False) for name in ("second", "first", "third")})
    model["first"].weight = model["third"].weight = model["second"].weight
    optimizer = _adamw(model.parameters())
    model["first"](paddle.ones([2])).sum().backward()
    optimizer.step()
    return " ".join(sorted(optimizer.sharded_state_dict(model.sharded_state_dict())))


def _adamw(parameters: Any, **options: Any) -> Any:
    return paddle.optimizer.AdamW(parameters=parameters, **SETTINGS | options)


def _adam(parameters: Any, **options: Any) -> Any:
    return paddle.optimizer.Adam(parameters=parameters, **SETTINGS | options)


def _grouped(held: list[Any]) -> Any:
    """A group's learning rate is a factor."""
    second = {"learning_rate": 0.5, "beta1": 0.6, "beta2": 0.9, "epsilon": 0.02, "weight_decay": 0.1}
    return _adamw([{"params": held[:1]}, {"params": held[1:2], **second}, {"params": held[2:], "weight_decay": 0.0}])


def _with_main_grad(held: list[Any]) -> Any:
    """The groups have no settings of their own, since Paddle ignores those here: see acc_defect_main_grad_groups."""
    MixPrecisionLayer(nn.ParameterList(held), "bfloat16")
    return MixPrecisionOptimizer(_adamw([{"params": held[:1]}, {"params": held[1:]}]))


def _with_rate_set_later(held: list[Any]) -> Any:
    optimizer = _adamw(held)
    optimizer.set_lr(0.3)
    return optimizer


class Minimizing:
    """AdamW through the loss scaler's `minimize`, which is the older way to unscale and step."""

    def __init__(self, held: list[Any]) -> None:
        if device.on_cpu():
            loss_scaling.install()
        self._held, self._optimizer, self._scaler = held, _adamw(held), paddle.amp.GradScaler(incr_every_n_steps=2)
        self.clear_grad = self._optimizer.clear_grad

    def step(self) -> None:
        loss = sum((parameter * parameter.grad.clone()).sum() for parameter in self._held)  # It has these gradients.
        self.clear_grad()
        scaled = self._scaler.scale(loss)
        scaled.backward()
        self._scaler.minimize(self._optimizer, scaled)


def _with_rate_ratios(held: list[Any]) -> Any:
    held[1].optimize_attr["learning_rate"], held[2].optimize_attr["learning_rate"] = 0.25, 3.0
    return _adamw(held)


def _by_norm(gradients: Arrays) -> Arrays:
    norm = np.sqrt(sum(np.square(gradient).sum() for gradient in gradients))
    return [gradient * min(1.0, 1.3 / norm) for gradient in gradients]


def _clip_error(clip: Any, formula: Callable[[Arrays], Arrays]) -> float:
    """The last parameter is exempt from clipping."""

    def build(held: list[Any]) -> Any:
        held[-1].need_clip = False
        return _adamw(held, grad_clip=clip)

    return _error(build, [Adam()] * 3, lambda gradients: [*formula(gradients[:-1]), gradients[-1]])


def _in_place_clip_error() -> float:
    """`clip_grad_norm_` must shorten long gradients, and leave short ones as they are."""
    random, differences = np.random.RandomState(0), []
    for size in GRADIENT_SIZES:
        gradients = [random.uniform(-size, size, shape) for shape in SHAPES]
        held = [paddle.create_parameter(shape, "float32") for shape in SHAPES]
        _give_gradients(held, gradients)
        nn.utils.clip_grad_norm_(held, 1.3)
        for parameter, expected in zip(held, _by_norm(gradients), strict=True):
            differences.append(np.abs(parameter.grad.numpy() - expected).max())
    return float(np.max(differences))


def _give_gradients(held: list[Any], gradients: Arrays) -> None:
    for parameter, gradient in zip(held, gradients, strict=True):
        (parameter * paddle.to_tensor(gradient, "float32")).sum().backward()


def _problem() -> tuple[Arrays, list[Arrays]]:
    """Return the initial weights, and each step's gradients."""
    random = np.random.RandomState(0)
    starts = [random.uniform(-1, 1, shape) for shape in SHAPES]
    return starts, [[random.uniform(-size, size, shape) for shape in SHAPES] for size in GRADIENT_SIZES]


def _train(build: Callable[[list[Any]], Any], resume: bool = True) -> Arrays:
    """Return the final weights. With `resume`, a new optimizer takes over the saved state on the way."""
    starts, steps = _problem()
    held = [paddle.create_parameter(shape, "float32") for shape in SHAPES]
    for parameter, start in zip(held, starts, strict=True):
        parameter.set_value(start.astype(np.float32))

    optimizer = build(held)
    for index, gradients in enumerate(steps):
        if resume and index == RESUME_AFTER:
            optimizer = _resumed(_resumed(optimizer, build(held)), build(held))  # The middle one never steps.
        _give_gradients(held, gradients)
        with paddle.utils.unique_name.guard():  # The state is saved by name, so both optimizers need the same names.
            optimizer.step()
        optimizer.clear_grad()
    return [parameter.numpy() for parameter in held]


def _resumed(old: Any, new: Any) -> Any:
    new.set_state_dict({name: tensor.clone() for name, tensor in old.state_dict().items()})
    return new


def _error(
    build: Callable[[list[Any]], Any],
    settings: list[Adam],
    clip: Callable[[Arrays], Arrays] = list,
    resume: bool = True,
) -> float:
    """Return the largest difference from Adam's formula."""
    starts, steps = _problem()
    by_parameter = zip(*map(clip, steps), strict=True)
    expected = map(_by_formula, starts, by_parameter, settings)
    return float(
        np.max([np.abs(got - wanted).max() for got, wanted in zip(_train(build, resume), expected, strict=True)])
    )


def _survives_groups_and_resume(name: str) -> bool:
    """Groups with no settings of their own, and a resume, must leave every bit of the weights alone."""

    def build(parameters: Any) -> Any:
        return getattr(paddle.optimizer, name)(0.1, parameters=parameters, **OTHERS[name])

    plain = _train(build, resume=False)
    grouped = _train(lambda held: build([{"params": held[:1]}, {"params": held[1:]}]))
    return all(map(np.array_equal, plain, grouped))


def _by_formula(
    weight: NDArray[np.float64], gradients: Iterable[NDArray[np.float64]], adam: Adam
) -> NDArray[np.float64]:
    first = second = largest = np.zeros_like(weight)
    for step, from_loss in enumerate(gradients, 1):
        gradient = from_loss + adam.l2 * weight
        first = adam.beta1 * first + (1 - adam.beta1) * gradient
        second = adam.beta2 * second + (1 - adam.beta2) * gradient**2
        largest = np.maximum(largest, second)
        size = np.sqrt((largest if adam.amsgrad else second) / (1 - adam.beta2**step))
        direction = first / (1 - adam.beta1**step) / (size + adam.epsilon)
        weight = weight - adam.learning_rate * (direction + adam.weight_decay * weight)
    return weight
