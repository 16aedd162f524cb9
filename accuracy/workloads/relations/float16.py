"""A family in float16 against itself in float32, also with values whose squares or products do not fit float16."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle
from paddle import _C_ops

from accuracy.workloads import device, log
from accuracy.workloads.cpu import sixteen_bits
from accuracy.workloads.models.experts import Mixture
from accuracy.workloads.relations.errors import relative_error
from accuracy.workloads.relations.trial import Trial

# Rounding alone moves a token's logits by up to 0.012.
LARGEST_ERROR = 0.05
LARGE = 1000
# The kernels that a CPU lacks for these families, beyond those of the models that train in 16 bits.
FUNCTIONS = (
    "add baddbmm bmm clip concat conv2d cos depthwise_conv2d divide exp gelu matmul maximum mean multiply "
    "pow relu repeat_interleave rsqrt scale sigmoid silu sin softplus stack subtract sum tanh tile tril triu where"
)
METHODS = "__matmul__ __neg__ __pow__ __radd__ __rmul__ __rsub__ __rtruediv__ __sub__ __truediv__"


def check(trial: Trial) -> None:
    """This must be a relation's last case, because the emulation stays."""
    # The routing of experts needs kernels that the emulation lacks, and rounding could change a choice.
    if isinstance(trial.family, Mixture) or not trial.offers("float16"):
        return
    cases = {"float16": trial.build(), "float16+large_embeddings": trial.build()}
    _enlarge([cases["float16+large_embeddings"].get_input_embeddings().weight])
    # Only these three keep their attention scores from overflowing.
    if trial.family.record.package in ("llama", "qwen", "qwen2"):
        model = cases["float16+large_scores"] = trial.build()
        _enlarge(_first_norms(dict(model.named_parameters())), LARGE // 4)
    expected = {name: trial.logits(model, trial.padded_batch) for name, model in cases.items()}
    if device.on_cpu():
        missing = [(_C_ops, name) for name in FUNCTIONS.split()] + [(paddle.Tensor, name) for name in METHODS.split()]
        sixteen_bits.install([(owner, name, name) for owner, name in [*missing, (paddle, "einsum")]])
        log.values("fact", {"emulated": "float16 kernels, by computing in float32 and rounding"})

    real = slice(None) if trial.padded_batch.mask is None else trial.padded_batch.mask
    for name in trial.cases({name: name for name in cases}):
        errors = list(map(relative_error, _logits(trial, cases[name])[real], expected[name][real]))
        # With large scores a token attends to one other, and rounding can choose another one for a few tokens.
        error = np.quantile(errors, 0.75 if "large_scores" in name else 1, method="lower")
        trial.errors.expect(bool(error < LARGEST_ERROR), f"the logits are off by {error:.1e}")


def _first_norms(parameters: Mapping[str, Any]) -> list[Any]:
    return [parameter for name, parameter in parameters.items() if "input_layernorm" in name or ".ln_1." in name]


def _enlarge(parameters: list[Any], factor: int = LARGE) -> None:
    for parameter in parameters:
        parameter.set_value(factor * parameter.numpy())


def _logits(trial: Trial, model: Any) -> Any:
    """The default type is float16 too, as it is in PaddleNLP's training scripts."""
    paddle.amp.decorate(model, level="O2", dtype="float16")
    paddle.set_default_dtype("float16")
    with paddle.amp.auto_cast(level="O2", dtype="float16"):
        logits = trial.logits(model, trial.padded_batch)
    paddle.set_default_dtype("float32")
    return logits
