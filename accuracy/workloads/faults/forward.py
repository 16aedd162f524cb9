"""Bugs in the data, the initial weights and the forward pass."""

from typing import Any

import paddle
from paddlenlp.transformers.gpt import modeling

from accuracy.workloads.faults.planting import fault, force, replace, skip
from accuracy.workloads.models import gpt
from accuracy.workloads.modes import placement
from accuracy.workloads.modes.dygraph import DygraphTrainer

CRITERION = modeling.GPTPretrainingCriterion


@fault
def labels_shifted() -> None:
    replace(CRITERION, "forward", lambda stock, own, logits, labels: stock(own, logits, paddle.roll(labels, 1, axis=1)))


@fault
def mask_ignored() -> None:
    replace(CRITERION, "forward", lambda stock, own, logits, labels: stock(own, logits, labels.clip(min=0)))


@fault
def same_shard_twice() -> None:
    replace(DygraphTrainer, "shard_of", lambda _, trainer, batch: batch.split(trainer.flags.mode.data_shards)[0])


@fault
def causal_mask_leaks() -> None:
    force(paddle, "tril", diagonal=1)


@fault
def weights_untied() -> None:
    force(modeling.GPTLMHead, "__init__", embedding_weights=None)
    replace(modeling.GPTForCausalLM, "tie_weights", skip)


@fault
def weight_transposed() -> None:
    name = "gpt.decoder.layers.1.self_attn.out_proj.weight"
    replace(placement, "set_weights", lambda stock, held, whole: stock(held, {**whole, name: whole[name].T.copy()}))


@fault
def dropout_left_on() -> None:
    force(gpt, "GPTConfig", hidden_dropout_prob=0.1)


@fault
def layer_norm_epsilon() -> None:
    def smaller(stock: Any, norm: Any, *args: Any, **kwargs: Any) -> None:
        stock(norm, *args, **kwargs)
        norm._epsilon = 1e-6

    replace(modeling.GPTLayerNorm, "__init__", smaller)
