"""The model, initial weights and optimizer that every mode shares."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import paddle
from paddlenlp.transformers import CosineAnnealingWithWarmupDecay, GPTConfig, GPTForCausalLM

from accuracy.workloads import log
from accuracy.workloads.checkpoint import load_checkpoint
from accuracy.workloads.data import IGNORED_LABEL
from accuracy.workloads.flags import Flags, Recipe
from accuracy.workloads.weights import Shapes, Weights, seeded_weights


def build_model(flags: Flags) -> Any:
    config = GPTConfig(
        **asdict(flags.shape),
        seq_length=flags.recipe.max_seq_len,
        hidden_dropout_prob=flags.recipe.hidden_dropout_prob,
        attention_probs_dropout_prob=flags.recipe.attention_probs_dropout_prob,
        ignore_index=IGNORED_LABEL,  # The default, 0, would drop a real token from the loss.
        use_fused_dropout_add=False,  # It has no CPU kernel.
    )
    return GPTForCausalLM(config)


def parameter_shapes(model: Any) -> Shapes:
    return {name: tuple(parameter.shape) for name, parameter in model.named_parameters()}


def initial_weights(model: Any, recipe: Recipe) -> Weights:
    shapes = parameter_shapes(model)
    if recipe.model_name_or_path:
        variables = {parameter.name: name for name, parameter in model.named_parameters()}
        weights, source = load_checkpoint(Path(recipe.model_name_or_path), shapes, variables)
    else:
        weights, source = seeded_weights(shapes, recipe.seed), f"seed {recipe.seed}"
    log.note(f"Initial weights: {source}")
    return weights


def set_weights(model: Any, weights: Weights) -> None:
    for name, parameter in model.named_parameters():
        parameter.set_value(weights[name])


def build_optimizer(model: Any, recipe: Recipe) -> tuple[Any, Any]:
    """Return AdamW and its schedule, which the caller must step.

    Call this after any `shard_tensor`: that renames parameters, and decay is chosen by name.
    """
    schedule = _schedule(recipe)
    decayed = {
        parameter.name for name, parameter in model.named_parameters() if "bias" not in name and "norm" not in name
    }
    clip = paddle.nn.ClipGradByGlobalNorm if recipe.grad_clip_style == "global" else paddle.nn.ClipGradByNorm
    optimizer = paddle.optimizer.AdamW(
        learning_rate=schedule,
        beta1=recipe.adam_beta1,
        beta2=recipe.adam_beta2,
        epsilon=recipe.adam_epsilon,
        parameters=model.parameters(),
        weight_decay=recipe.weight_decay,
        apply_decay_param_fun=decayed.__contains__,
        grad_clip=clip(recipe.grad_clip) if recipe.grad_clip else None,
    )
    return optimizer, schedule


def _schedule(recipe: Recipe) -> Any:
    if recipe.lr_decay_style == "none":
        return paddle.optimizer.lr.LambdaDecay(recipe.max_lr, lambda _: 1.0)
    return CosineAnnealingWithWarmupDecay(
        max_lr=recipe.max_lr,
        min_lr=recipe.min_lr,
        warmup_step=recipe.warmup_rate * recipe.decay_steps,
        decay_step=recipe.decay_steps,
        last_epoch=0,  # So that step 1 is t = 1; by default its learning rate would be zero.
    )
