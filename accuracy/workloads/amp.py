"""Mixed precision and loss scaling, with the same settings in every mode."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import paddle
from paddle.distributed.fleet.utils.hybrid_parallel_util import obtain_optimizer_parameters_list

from accuracy.workloads import log
from accuracy.workloads.errors import require
from accuracy.workloads.flags import Flags, Recipe
from accuracy.workloads.modes.trainer import Step

# Those of PaddleNLP's GPT scripts of 2021.
LISTS = {
    "custom_white_list": ["softmax", "layer_norm", "gelu"],
    "custom_black_list": ["c_softmax_with_cross_entropy"],
}


def prepare(flags: Flags) -> None:
    """Make sure that --use_amp will do something: on a device without 16 bits, Paddle warns at most."""
    recipe = flags.recipe
    if not recipe.use_amp:
        return
    if flags.mode.device == "cpu":
        _prepare_cpu(flags)
    if recipe.amp_level != "O0":
        ones = paddle.ones([8, 8])
        with autocast(recipe):
            computed_in = _name(paddle.matmul(ones, ones).dtype)
        require(
            computed_in == recipe.amp_dtype,
            f"--use_amp needs a device that computes in 16 bits, and {paddle.get_device()} stays in float32. "
            "Use --device gpu, add --emulate_amp, or leave --use_amp out.",
        )
        log.values("fact", {"matmul_dtype": computed_in})


def _prepare_cpu(flags: Flags) -> None:
    from accuracy.workloads.cpu import loss_scaling, sixteen_bits

    loss_scaling.install()
    if flags.mode.emulate_amp and flags.recipe.amp_level != "O0":
        sixteen_bits.install()
        log.values("fact", {"emulated": f"{flags.recipe.amp_dtype} kernels, by computing in float32 and rounding"})


def autocast(recipe: Recipe) -> Any:
    enable = recipe.use_amp and recipe.amp_level != "O0"
    return paddle.amp.auto_cast(enable, level=recipe.amp_level, dtype=recipe.amp_dtype, **LISTS)


def decorate(recipe: Recipe, model: Any, optimizer: Any = None, save_dtype: str = "") -> None:
    """At level O2, turn the weights into 16 bits, and have the optimizer keep master copies in float32."""
    if recipe.use_amp and recipe.amp_level == "O2":
        paddle.amp.decorate(model, optimizer, level="O2", dtype=recipe.amp_dtype, save_dtype=save_dtype or None)


def scaling(recipe: Recipe) -> dict[str, Any]:
    """Left to their defaults, `GradScaler` halves after one overflow, and a static graph takes 0.8 after two."""
    return {
        "use_dynamic_loss_scaling": True,
        "init_loss_scaling": recipe.scale_loss,
        "incr_ratio": 2.0,
        "incr_every_n_steps": recipe.incr_every_n_steps,
        "decr_ratio": 0.5,
        "decr_every_n_nan_or_inf": recipe.decr_every_n_nan_or_inf,
    }


def build_scaler(recipe: Recipe) -> Any:
    """None without AMP, and for bfloat16, which has float32's range."""
    return paddle.amp.GradScaler(**scaling(recipe)) if recipe.use_amp and recipe.amp_dtype == "float16" else None


class Overflows:
    """In the steps of --overflow_steps, one gradient of the last rank is infinite. The others must learn of it."""

    def __init__(self, recipe: Recipe, parameters: Mapping[str, Any]) -> None:
        self._steps = recipe.overflow_steps
        self.step = 0
        if not self._steps:
            return
        # The last of these matrices is in a decoder layer, and so is tied to no other rank's.
        matrices = [value for name, value in parameters.items() if "layers" in name and value.ndim == 2]
        is_last_rank = paddle.distributed.get_rank() == paddle.distributed.get_world_size() - 1
        # Whatever is done to a distributed tensor, all ranks must do.
        if is_last_rank or (matrices and matrices[-1].is_dist()):
            matrices[-1].register_hook(self._spoil)

    def _spoil(self, gradient: Any) -> None:
        """In place, because fleet's `main_grad` hook must free the very tensor that the parameter would get."""
        if str(self.step) in self._steps:
            with paddle.no_grad():
                gradient.scale_(bias=math.inf)


def with_scale(step: Step, scaler: Any) -> Step:
    """Add the scale for the next step, and whether this one was skipped. Some modes then never reach their clip."""
    if scaler is None:
        return step
    skipped = bool(scaler._cache_found_inf)
    columns = {**step.columns, "loss_scale": float(scaler._scale), "skipped": int(skipped)}
    return replace(step, grad_norm=math.inf if skipped else step.grad_norm, columns=columns)


def master_facts(adamw: Any) -> dict[str, object]:
    """After an update at level O2, each parameter must be its master weight, rounded."""
    masters = adamw._master_weights
    # Sharding v2 fills its slices in the first step, which may come after their master weights were loaded.
    weights = [weight for weight in obtain_optimizer_parameters_list(adamw) if weight._is_initialized()]
    pairs = [(weight, masters[weight.name]) for weight in weights if weight.name in masters]
    if not pairs:
        return {}
    held = stale = finer = 0
    for weight, master in pairs:
        rounded = master.astype(weight.dtype).astype("float32")
        held += int(master.size)
        stale += int((weight.astype("float32") != rounded).sum())
        finer += int((master != rounded).sum())
    return {
        "weight_dtype": _name(pairs[0][0].dtype),
        "master_weights": held,
        "stale_weights": stale,
        # A master weight that 16 bits could hold keeps nothing. After an update, hardly any is such.
        "finer_masters": f"{finer / held:.3f}",
    }


def _name(dtype: Any) -> str:
    return str(dtype).removeprefix("paddle.")
