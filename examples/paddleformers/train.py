"""A tiny model of PaddleFormers under its own Trainer, on CPU. It is built from a config, so nothing is downloaded."""

import argparse
import importlib
import sys
import tempfile
import types
import zlib
from typing import Any

import numpy as np
import paddle
from paddleformers.trainer import Trainer, TrainingArguments

STEPS, BATCH, LENGTH, VOCABULARY = 4, 4, 16, 96
# For each module of paddleformers.transformers: the config, the model, and the model as a pipeline.
CLASSES = {
    "ernie4_5": ("Ernie4_5Config", "Ernie4_5ForCausalLM", "Ernie4_5ForCausalLMPipe"),
    "llama": ("LlamaConfig", "LlamaForCausalLM", "LlamaForCausalLMPipe"),
    "qwen3": ("Qwen3Config", "Qwen3ForCausalLMDeprecated", "Qwen3ForCausalLMPipeDeprecated"),
}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": LENGTH,
}


class Counting(paddle.io.Dataset):
    """Each sample counts upwards in fives."""

    def __init__(self, has_mask: bool) -> None:
        self.has_mask = has_mask

    def __len__(self) -> int:
        return STEPS * BATCH

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        tokens = (29 * index + 5 * np.arange(LENGTH + 1)) % VOCABULARY
        # This is how PaddleFormers' own collator says that a sample is one causal document.
        mask = {"attn_mask_startend_row_indices": np.full((1, LENGTH, 1), LENGTH, np.int32)} if self.has_mask else {}
        return {"input_ids": tokens[:-1], "labels": tokens[1:], **mask}


def collate(samples: list[dict[str, np.ndarray]]) -> dict[str, paddle.Tensor]:
    """The default collator would widen the mask to int64, which the attention refuses."""
    return {name: paddle.to_tensor(np.stack([sample[name] for sample in samples])) for name in samples[0]}


class Float32Trainer(Trainer):
    def _wrap_distributed_optimizer(self, optimizer: Any) -> Any:
        """Release 1.2.0 crashes here with a clip and no amp_master_grad, because it expects a wrapped optimizer."""
        self.optimizer = types.SimpleNamespace(_inner_opt=optimizer)
        return super()._wrap_distributed_optimizer(optimizer)


def training_arguments(flags: argparse.Namespace, folder: str) -> TrainingArguments:
    data_shards = paddle.distributed.get_world_size() // flags.tp // flags.pp
    return TrainingArguments(
        output_dir=folder,
        device="cpu",
        max_steps=STEPS,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=BATCH // data_shards,
        tensor_model_parallel_size=flags.tp,
        pipeline_model_parallel_size=flags.pp,
        sharding=flags.sharding,
        learning_rate=2e-3,
        weight_decay=flags.weight_decay,
        dataloader_shuffle=False,
        # Both are on by default, and need 16 bits.
        amp_master_grad=False,
        split_param=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        skip_memory_metrics=True,
    )


def build_model(flags: argparse.Namespace, tp_rank: int) -> paddle.nn.Layer:
    # Qwen3's module imports PaddleFleet, which needs a GPU. The classes that are used here never call it.
    sys.modules["paddleformers.transformers.gpt_provider"] = types.SimpleNamespace(GPTModelProvider=object)
    config_name, plain_name, pipeline_name = CLASSES[flags.model]
    package = f"paddleformers.transformers.{flags.model}"
    config = getattr(importlib.import_module(f"{package}.configuration"), config_name)(
        vocab_size=VOCABULARY,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
        max_sequence_length=LENGTH,
        pad_token_id=flags.pad_token,
        tie_word_embeddings=False,
        use_cache=False,
        fuse_rms_norm=False,  # Its kernel is for GPUs only.
        pp_seg_method="layer:DecoderLayer|EmptyLayer",  # Ernie's own value matches none of its layers.
        tensor_model_parallel_size=flags.tp,
        pipeline_model_parallel_size=flags.pp,
        tensor_parallel_rank=tp_rank,
        **({"rope_scaling": LLAMA3_ROPE} if flags.rope_scaling else {}),
    )
    return getattr(importlib.import_module(f"{package}.modeling"), pipeline_name if flags.pp > 1 else plain_name)(
        config
    )


def set_weights(model: paddle.nn.Layer, tp: int, tp_rank: int) -> None:
    """Each mode takes its part of the same whole tensors, which are drawn from their names."""
    for name, weight in model.state_dict().items():
        parts = tp if weight.is_distributed else 1
        axis = weight.split_axis if parts > 1 else 0
        shape = [length * parts if index == axis else length for index, length in enumerate(weight.shape)]
        whole = np.random.default_rng(zlib.crc32(name.encode())).normal(float(len(shape) == 1), 0.1, shape)
        # A matrix that fuses the gate and the up projection gives each rank a part of both.
        blocks = np.split(whole, parts * (2 if "up_gate" in name or "gate_up" in name else 1), axis)
        weight.set_value(np.concatenate(blocks[tp_rank % parts :: parts], axis).astype("float32"))


def main(folder: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=CLASSES, default="ernie4_5")
    parser.add_argument("--tp", type=int, default=1)
    parser.add_argument("--pp", type=int, default=1)
    parser.add_argument("--sharding", default="")
    parser.add_argument("--weight-decay", type=float, default=0.0)
    parser.add_argument("--pad-token", type=int)
    parser.add_argument("--rope-scaling", action="store_true")
    parser.add_argument("--no-mask", action="store_true")
    parser.add_argument("--bug", action="store_true", help="on several ranks, make one layer's output 1%% too large")
    flags = parser.parse_args()

    arguments = training_arguments(flags, folder)
    tp_rank = max(arguments.tensor_parallel_rank, 0)
    model = build_model(flags, tp_rank)
    set_weights(model, flags.tp, tp_rank)
    for name, layer in model.named_sublayers() if flags.bug and paddle.distributed.get_world_size() > 1 else ():
        if name.endswith("layers.1.mlp"):
            layer.register_forward_post_hook(lambda _, __, output: output * 1.01)
    Float32Trainer(model, args=arguments, train_dataset=Counting(not flags.no_mask), data_collator=collate).train()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
