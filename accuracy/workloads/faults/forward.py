"""Bugs in the data, the initial weights and the forward pass."""

from typing import Any
from unittest.mock import patch

import paddle
from paddle.distributed.fleet.layers.mpu import mp_layers
from paddle.distributed.fleet.layers.mpu import random as mp_random
from paddlenlp.transformers.gpt import modeling
from paddlenlp.transformers.llama import modeling as llama

from accuracy.workloads.faults.planting import fault, force, replace, skip
from accuracy.workloads.models import gpt
from accuracy.workloads.modes import placement
from accuracy.workloads.modes.dygraph import DygraphTrainer
from accuracy.workloads.modes.pipeline import PipelineTrainer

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
    force(gpt.GPT, "config", hidden_dropout_prob=0.1)


@fault
def layer_norm_epsilon() -> None:
    def smaller(stock: Any, norm: Any, *args: Any, **kwargs: Any) -> None:
        stock(norm, *args, **kwargs)
        norm._epsilon = 1e-6

    replace(modeling.GPTLayerNorm, "__init__", smaller)


@fault
def vocabulary_offset() -> None:
    def one_short(stock: Any, embedding: Any, *args: Any, **kwargs: Any) -> None:
        stock(embedding, *args, **kwargs)
        embedding.vocab_start_index -= embedding.rank

    replace(mp_layers.VocabParallelEmbedding, "__init__", one_short)


@fault
def rope_turns_backwards() -> None:
    replace(llama, "rotate_half", lambda stock, heads: -stock(heads))


@fault
def kv_heads_tiled() -> None:
    replace(llama, "repeat_kv", lambda _, heads, times: heads.tile([1, 1, times, 1]))


@fault
def padding_attended() -> None:
    force(llama.LlamaForCausalLM, "forward", attention_mask=None)


@fault
def epochs_not_reshuffled() -> None:
    def same_epoch_again(stock: Any, sampler: Any) -> Any:
        epoch = sampler.epoch
        yield from stock(sampler)
        sampler.epoch = epoch

    replace(paddle.io.DistributedBatchSampler, "__iter__", same_epoch_again)


@fault
def ring_blocks_weigh_the_same() -> None:
    from paddlenlp.transformers import ring_flash_attention

    def unweighted(stock: Any, output: Any, log_sum: Any, block: Any, _: Any, *args: Any, **kwargs: Any) -> Any:
        return stock(output, log_sum, block, log_sum[:, -block.shape[1] :], *args, **kwargs)

    replace(ring_flash_attention, "update_out_and_lse", unweighted)


@fault
def lora_scale_dropped() -> None:
    from paddlenlp.peft.lora.lora_layers import RowParallelLoRALinear  # It takes seconds to import.

    def unscaled(stock: Any, layer: Any, *args: Any, **kwargs: Any) -> None:
        stock(layer, *args, **kwargs)
        layer.scaling = 1.0

    replace(RowParallelLoRALinear, "__init__", unscaled)


@fault
def mp_ranks_share_masks() -> None:
    replace(mp_random.RNGStatesTracker, "add", lambda stock, tracker, name, _: stock(tracker, name, 0))


@fault
def generator_lost() -> None:
    replace(paddle, "set_rng_state", skip)


@fault
def trainer_repeats_batches() -> None:
    from paddlenlp.trainer import TrainingArguments

    force(TrainingArguments, "__init__", ignore_data_skip=True)


@fault
def tied_weight_not_broadcast() -> None:
    def without_broadcast(stock: Any, *args: Any) -> Any:
        with patch.object(paddle.distributed, "broadcast", skip):
            return stock(*args)

    replace(PipelineTrainer, "load", without_broadcast)
