"""AdamW with its clip and its schedule, the same in every mode."""

from typing import Any

import paddle
from paddle.optimizer import lr
from paddlenlp.transformers import optimization

from accuracy.workloads.flags import NORM_FROM_CLIP_ONLY, Flags, Recipe

# A global clip with this threshold measures the norm and scales by exactly 1.
NEVER_CLIPS = 2.0**100


def build_optimizer(parameters: dict[str, Any], flags: Flags) -> tuple[Any, Any]:
    """Return AdamW and its schedule, which the caller must step.

    Call this after any `shard_tensor`: that renames parameters, and decay is chosen by name.
    """
    recipe = flags.recipe
    schedule = build_schedule(recipe)
    decayed = {parameter.name for name, parameter in parameters.items() if "bias" not in name and "norm" not in name}
    clip = paddle.nn.ClipGradByGlobalNorm if recipe.grad_clip_style == "global" else paddle.nn.ClipGradByNorm
    threshold = recipe.grad_clip or (NEVER_CLIPS if flags.mode.route in NORM_FROM_CLIP_ONLY else None)
    settings = {
        "beta1": recipe.adam_beta1,
        "beta2": recipe.adam_beta2,
        "epsilon": recipe.adam_epsilon,
        "weight_decay": recipe.weight_decay,
    }
    # Most programs hand over the frozen parameters too. Fleet's flat buffers refuse them.
    handed = [value for value in parameters.values() if not value.stop_gradient or not flags.mode.fuses_parameters]
    if flags.mode.parameter_groups:
        handed, settings = [{"params": handed, **settings}], {}
    optimizer = paddle.optimizer.AdamW(
        learning_rate=schedule,
        parameters=handed,
        apply_decay_param_fun=decayed.__contains__,
        grad_clip=clip(threshold) if threshold else None,
        **settings,
    )
    return optimizer, schedule


def build_schedule(recipe: Recipe) -> Any:
    """PaddleNLP's schedules start with `last_epoch=0`, so that step 1 is t = 1; by default its rate would be zero."""
    high, low, steps = recipe.max_lr, recipe.min_lr, recipe.decay_steps
    warmup = recipe.warmup_rate * steps
    whole_warmup = max(1, int(warmup))
    decay = max(1, steps - whole_warmup)
    match recipe.lr_decay_style:
        case "cosine":
            return optimization.CosineAnnealingWithWarmupDecay(high, low, warmup, steps, last_epoch=0)
        case "linear":
            return optimization.LinearAnnealingWithWarmupDecay(high, low, warmup, steps, last_epoch=0)
        case "cosine_wave":
            return optimization.CosineDecayWithWarmup(high, steps, recipe.warmup_rate, last_epoch=0)
        case "linear_to_zero":
            return optimization.LinearDecayWithWarmup(high, steps, recipe.warmup_rate, last_epoch=0)
        case "paddle_cosine":
            return lr.LinearWarmup(lr.CosineAnnealingDecay(high, decay, low), whole_warmup, low, high)
        case "paddle_polynomial":
            return lr.LinearWarmup(lr.PolynomialDecay(high, decay, low, power=2.0), whole_warmup, low, high)
        case _:
            return lr.LambdaDecay(high, lambda _: 1.0)
