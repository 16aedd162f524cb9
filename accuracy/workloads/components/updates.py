"""Adam's options and the clips against their formulas, and recompute by segments against none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import nn
from paddle.distributed.fleet.recompute import recompute_sequential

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


def facts() -> dict[str, object]:
    errors = {
        "adamw": _error(_adamw, [Adam()] * 3),
        "amsgrad": _error(lambda held: _adamw(held, amsgrad=True), [Adam(amsgrad=True)] * 3),
        "adam_l2": _error(_adam, [Adam(weight_decay=0, l2=0.3)] * 3),
        "groups": _error(_grouped, [Adam(), Adam(0.05, 0.6, 0.9, 0.02, 0.1), Adam(weight_decay=0)]),
        "rate_ratio": _error(_with_rate_ratios, [Adam(), Adam(0.025), Adam(0.3)]),
        "clip_value": _clip_error(
            nn.ClipGradByValue(0.9, -0.4), lambda every: [each.clip(-0.4, 0.9) for each in every]
        ),
        "clip_tensor": _clip_error(nn.ClipGradByNorm(1.3), lambda every: [_by_norm([each])[0] for each in every]),
        "clip_global": _clip_error(nn.ClipGradByGlobalNorm(1.3), _by_norm),
        "clip_global_skipping": _clip_error(nn.ClipGradByGlobalNorm(1.3, auto_skip_clip=True), _by_norm),
        "clip_in_place": _in_place_clip_error(),
        "recompute_segments": _recompute_error(),
    }
    return {f"{name}_error": f"{error:.3e}" for name, error in errors.items()}


def _adamw(parameters: Any, **options: Any) -> Any:
    return paddle.optimizer.AdamW(parameters=parameters, **SETTINGS | options)


def _adam(parameters: Any) -> Any:
    return paddle.optimizer.Adam(parameters=parameters, **SETTINGS)


def _grouped(held: list[Any]) -> Any:
    """A group's learning rate is a factor."""
    second = {"learning_rate": 0.5, "beta1": 0.6, "beta2": 0.9, "epsilon": 0.02, "weight_decay": 0.1}
    return _adamw([{"params": held[:1]}, {"params": held[1:2], **second}, {"params": held[2:], "weight_decay": 0.0}])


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


def _error(build: Callable[[list[Any]], Any], settings: list[Adam], clip: Callable[[Arrays], Arrays] = list) -> float:
    """Return the largest difference from the formula. On the way, a new optimizer takes over the saved state."""
    random = np.random.RandomState(0)
    starts = [random.uniform(-1, 1, shape) for shape in SHAPES]
    steps = [[random.uniform(-size, size, shape) for shape in SHAPES] for size in GRADIENT_SIZES]
    held = [paddle.create_parameter(shape, "float32") for shape in SHAPES]
    for parameter, start in zip(held, starts, strict=True):
        parameter.set_value(start.astype(np.float32))

    optimizer = build(held)
    for index, gradients in enumerate(steps):
        if index == RESUME_AFTER:
            optimizer = _resumed(optimizer, build(held))
        _give_gradients(held, gradients)
        with paddle.utils.unique_name.guard():  # The state is saved by name, so both optimizers need the same names.
            optimizer.step()
        optimizer.clear_grad()

    by_parameter = zip(*map(clip, steps), strict=True)
    expected = map(_by_formula, starts, by_parameter, settings)
    return float(np.max([np.abs(one.numpy() - other).max() for one, other in zip(held, expected, strict=True)]))


def _resumed(old: Any, new: Any) -> Any:
    new.set_state_dict({name: tensor.clone() for name, tensor in old.state_dict().items()})
    return new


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


def _recompute_error() -> float:
    """Seven layers in three segments, with dropout in each that is recomputed."""
    layers = nn.Sequential(*(nn.Dropout(0.3) if index % 2 else nn.Linear(6, 6) for index in range(7)))
    results = []
    for run in layers, lambda inputs: recompute_sequential({"segments": 3}, layers, inputs):
        paddle.seed(0)
        # Paddle passes each segment's output on as `*output`, which works only while the first axis has length 1.
        inputs = paddle.rand([1, 1, 4, 6])
        inputs.stop_gradient = False
        run(inputs).square().mean().backward()
        gradients = [tensor.grad.numpy().ravel() for tensor in (inputs, *layers.parameters())]
        # The last number shows whether the generator goes on from the same place.
        results.append(np.concatenate([*gradients, paddle.rand([1]).numpy()]))
        layers.clear_gradients()
    return float(np.abs(results[0] - results[1]).max())
