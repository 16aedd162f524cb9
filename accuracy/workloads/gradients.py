"""One card against mathematics, for each model family. A truth would record whatever bug the single card has.

The gradients come from the usual backward pass in float32. The same model then runs in float64, where central
differences are exact to about 1e-8, so that all that is left between the two is float32's rounding, about 1e-6.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np
import paddle
from numpy.typing import NDArray

from accuracy.workloads import corrections, device, log
from accuracy.workloads.data import Batch, Corpus
from accuracy.workloads.errors import require
from accuracy.workloads.flags import MODEL_TYPES, parse_flags, parser
from accuracy.workloads.models import family_of
from accuracy.workloads.models.experts import Mixture
from accuracy.workloads.models.family import Family
from accuracy.workloads.weights import generator_for, seeded_weights, set_weights

Doubles = NDArray[np.float64]

# The weights are large, so that attention is not uniform and no activation is near its linear middle.
RECIPE = (
    "--vocab_size 96 --hidden_size 32 --intermediate_size 64 --num_attention_heads 4 --num_hidden_layers 2 "
    "--max_seq_len 16 --global_batch_size 3 --initializer_range 0.2 --whole_vocabulary --uneven_masks --check_accuracy"
)
STEP = 1e-7
# A gradient that is zero in theory, as that of a key's bias, is held against this share of the whole model's.
SMALLEST_SHARE = 1e-3
# A parameter is named as wrong from here on. The suite has the limit that decides.
NAMED_ERROR = 1e-4


def main(argv: Sequence[str]) -> None:
    options = parser()
    options.add_argument(
        "--families",
        default="deepseek_v2,deepseek_v3,gpt,llama,lora,mixtral,qwen2,qwen2_moe,vha",
        help="model types, separated by commas",
    )
    args = options.parse_args(argv)
    device.join(args.device, 1)
    log.note("The models have a fixed size: only --families, --device, --corrections and --model_options apply.")
    corrections.apply(args.corrections)
    common = parse_flags(RECIPE.split())
    corpus = Corpus(common.recipe, common.shape.vocab_size)
    log.values("fact", {"data_digest": corpus.digest()})
    for name in args.families.split(","):
        require(name in MODEL_TYPES, f"--families has {name!r}; choose from {', '.join(MODEL_TYPES)}")
        flags = parse_flags([*RECIPE.split(), "--model_type", name, "--model_options", args.model_options])
        facts = check_family(family_of(flags), corpus.training_batch(1))
        log.values("fact", {f"{name}.{fact}": value for fact, value in facts.items()})


def check_family(family: Family, batch: Batch) -> dict[str, object]:
    recipe = family.flags.recipe
    model = family.build()
    parameters = family.parameters(model)
    # Not the family's own start: weights that are zero there, as LoRA's B, would make others' gradients zero.
    shapes = {name: tuple(parameter.shape) for name, parameter in parameters.items()}
    set_weights(parameters, seeded_weights(shapes, recipe.seed, recipe.initializer_range))
    trained = {name: parameter for name, parameter in parameters.items() if not parameter.stop_gradient}

    model.train()
    loss = family.loss(model, batch)
    loss.backward()
    gradients = {name: _gradient(parameter) for name, parameter in trained.items()}
    model.clear_gradients(set_to_zero=False)
    with paddle.no_grad():
        errors = family.routing_errors(batch) if isinstance(family, Mixture) else {}
        model.eval()
        errors["evaluation_error"] = abs(float(family.loss(model, batch)) / float(loss) - 1)
        model.train()
        with _in_float64(model):
            errors["rounding_error"] = abs(float(family.loss(model, batch)) / float(loss) - 1)
            by_parameter = _gradient_errors(lambda: _objective(family, model, batch), trained, gradients)

    errors["gradient_error"] = float(np.max(list(by_parameter.values())))
    wrong = [name for name, error in by_parameter.items() if not error <= NAMED_ERROR]
    for name in wrong:
        log.note(f"The gradient of {name} is off by {by_parameter[name]:.1e} of its norm.")
    return {
        "gradients_checked": len(by_parameter),
        # A wrong backward pass spoils all gradients before it, so the bug lies just after this parameter.
        "last_wrong_gradient": wrong[-1] if wrong else "none",
        **{name: f"{error:.2e}" for name, error in errors.items()},
    }


def _gradient(parameter: Any) -> Doubles:
    return np.zeros(parameter.shape) if parameter.grad is None else np.array(parameter.grad, np.float64)


def _objective(family: Family, model: Any, batch: Batch) -> float:
    loss = float(family.loss(model, batch))
    return loss + family.unreported_loss() if isinstance(family, Mixture) else loss


def _gradient_errors(
    objective: Callable[[], float], parameters: Mapping[str, Any], gradients: Mapping[str, Doubles]
) -> dict[str, float]:
    """For each parameter, the error of the objective's slope along one direction, as a share of the gradient's norm."""
    smallest_norm = SMALLEST_SHARE * math.hypot(*map(np.linalg.norm, gradients.values()))
    errors = {}
    for name, parameter in parameters.items():
        gradient = gradients[name]
        size = max(float(np.linalg.norm(gradient)), smallest_norm)
        direction = _direction(name, gradient, size)
        errors[name] = abs(_slope(objective, parameter, direction) - float(np.vdot(gradient, direction))) / size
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
    cast, astype, to_tensor = paddle._C_ops.cast, paddle.Tensor.astype, paddle.to_tensor

    def wide(dtype: Any) -> Any:
        return paddle.float64 if str(dtype) in ("float32", "paddle.float32") else dtype

    model.to(dtype="float64")
    paddle.set_default_dtype("float64")
    with (
        mock.patch.object(paddle._C_ops, "cast", lambda tensor, dtype: cast(tensor, wide(dtype))),
        mock.patch.object(paddle.Tensor, "astype", lambda tensor, dtype: astype(tensor, wide(dtype))),
        mock.patch.object(paddle, "to_tensor", lambda data, dtype=None: to_tensor(data, wide(dtype))),
    ):
        yield
    paddle.set_default_dtype("float32")
