"""The model, initial weights and optimizer that every mode shares."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import paddle
from paddlenlp.transformers import CosineAnnealingWithWarmupDecay, GPTConfig, GPTForCausalLM

from accuracy.workloads import log
from accuracy.workloads.checkpoint import load_checkpoint
from accuracy.workloads.combinations import NORM_FROM_CLIP_ONLY
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.flags import Flags, Recipe
from accuracy.workloads.vha import VirtualHeadAttention
from accuracy.workloads.weights import Weights, piece_of, seeded_weights

# A global clip with this threshold measures the norm and scales by exactly 1.
NEVER_CLIPS = 2.0**100


def build_config(flags: Flags, **parallel: Any) -> Any:
    return GPTConfig(
        **asdict(flags.shape),
        seq_length=flags.recipe.max_seq_len,
        hidden_dropout_prob=flags.recipe.hidden_dropout_prob,
        attention_probs_dropout_prob=flags.recipe.attention_probs_dropout_prob,
        ignore_index=IGNORED_LABEL,  # The default, 0, would drop a real token from the loss.
        use_fused_dropout_add=False,  # It has no CPU kernel.
        tensor_parallel_output=False,  # Nor has the loss over split logits.
        recompute=flags.mode.use_recompute,
        recompute_granularity=flags.mode.recompute_granularity,
        recompute_use_reentrant=True,  # `full_attn` nests two recomputes, and fails without this.
        **parallel,
    )


def build_model(flags: Flags, **parallel: Any) -> Any:
    model = GPTForCausalLM(build_config(flags, **parallel))
    if flags.recipe.model_type == "vha":
        heads = flags.shape.num_attention_heads
        for layer in model.gpt.decoder.layers:
            layer.self_attn = VirtualHeadAttention(flags.shape.hidden_size, heads, key_value_heads=heads // 4)
    return model


def forward(model: Any, batch: Batch) -> Any:
    return model(input_ids=paddle.to_tensor(batch.inputs), labels=paddle.to_tensor(batch.labels))[0]


def initial_weights(whole_model: Any, folder: str, seed: int) -> Weights:
    shapes = {name: tuple(parameter.shape) for name, parameter in whole_model.named_parameters()}
    if folder:
        variables = {parameter.name: name for name, parameter in whole_model.named_parameters()}
        weights, source = load_checkpoint(Path(folder), shapes, variables)
    else:
        weights, source = seeded_weights(shapes, seed), f"seed {seed}"
    log.note(f"Initial weights: {source}")
    return weights


def set_weights(parameters: dict[str, Any], weights: Weights, mp_rank: int = 0) -> None:
    for name, parameter in parameters.items():
        parameter.set_value(piece_of(weights[name], parameter.shape, mp_rank))


def build_optimizer(parameters: dict[str, Any], flags: Flags) -> tuple[Any, Any]:
    """Return AdamW and its schedule, which the caller must step.

    Call this after any `shard_tensor`: that renames parameters, and decay is chosen by name.
    """
    recipe = flags.recipe
    schedule = _schedule(recipe)
    decayed = {parameter.name for name, parameter in parameters.items() if "bias" not in name and "norm" not in name}
    clip = paddle.nn.ClipGradByGlobalNorm if recipe.grad_clip_style == "global" else paddle.nn.ClipGradByNorm
    threshold = recipe.grad_clip or (NEVER_CLIPS if flags.mode.route in NORM_FROM_CLIP_ONLY else None)
    optimizer = paddle.optimizer.AdamW(
        learning_rate=schedule,
        beta1=recipe.adam_beta1,
        beta2=recipe.adam_beta2,
        epsilon=recipe.adam_epsilon,
        parameters=list(parameters.values()),
        weight_decay=recipe.weight_decay,
        apply_decay_param_fun=decayed.__contains__,
        grad_clip=clip(threshold) if threshold else None,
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
