"""A job for torchtitan: its Llama 3, made tiny, with made-up data and weights that are the same in every layout."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.distributed.fsdp import FSDPModule
from torch.distributed.tensor import DTensor, distribute_tensor
from torchtitan.components.dataloader import ParallelAwareDataloader
from torchtitan.config import Configurable
from torchtitan.models import llama3
from torchtitan.models.common.attention import ScaledDotProductAttention
from torchtitan.models.llama3.config_registry import llama3_debugmodel
from torchtitan.trainer import Trainer

WIDTH, HEADS, LENGTH, BATCH, VOCABULARY = 32, 4, 16, 4, 2048
HAS_BUG = False


class Counting(torch.utils.data.IterableDataset):
    """Each sample counts upwards in sevens. The data-parallel ranks take the samples in turn."""

    def __init__(self, rank: int, ranks: int) -> None:
        self.rank, self.ranks = rank, ranks

    def __iter__(self) -> Iterator[tuple[dict[str, torch.Tensor], torch.Tensor]]:
        for index in range(self.rank, 1000, self.ranks):
            tokens = (13 * index + 7 * torch.arange(LENGTH + 1)) % 200
            yield {"input": tokens[:-1]}, tokens[1:]


class CountingLoader(ParallelAwareDataloader):
    @dataclass(kw_only=True, slots=True)
    class Config(ParallelAwareDataloader.Config):
        pass

    def __init__(self, config: Config, *, dp_rank: int, dp_world_size: int, local_batch_size: int, **_: Any) -> None:
        super().__init__(Counting(dp_rank, dp_world_size), dp_rank, dp_world_size, batch_size=local_batch_size)


class NoTokenizer(Configurable):
    @dataclass(kw_only=True, slots=True)
    class Config(Configurable.Config):
        pass

    def __init__(self, config: Config, **_: Any) -> None:
        """The data is tokens already."""


@torch.no_grad()
def prepare(_optimizers: Any, parts: list[torch.nn.Module], _layout: Any) -> None:
    """On a CPU, the shards of one tensor would all draw the same numbers. So each is cut from the whole tensor."""
    for name, weight in (named for part in parts for named in part.named_parameters()):
        seed = zlib.crc32(name.replace("._checkpoint_wrapped_module", "").encode())
        whole = 0.1 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(seed)) + (weight.ndim == 1)
        if isinstance(weight, DTensor):
            whole = distribute_tensor(whole, weight.device_mesh, weight.placements, src_data_rank=None)
        weight.copy_(whole)
    for module in parts[0].modules():
        if isinstance(module, FSDPModule):
            module.set_force_sum_reduction_for_comms(True)  # Gloo has no sum that scales as it adds.
    if HAS_BUG and torch.distributed.get_world_size() > 1:
        parts[0].layers["1"].ffn_norm.eps = 1e-3


def job() -> Trainer.Config:
    config = llama3_debugmodel()
    model = config.model_spec.model
    rope = replace(model.layers[0].attention.rope, dim=WIDTH // HEADS, max_seq_len=LENGTH)
    layers = llama3._build_llama3_layers(
        n_layers=2, dim=WIDTH, n_heads=HEADS, hidden_dim=2 * WIDTH, rope=rope, attn_backend="flex"
    )
    for layer in layers:
        # FlexAttention has no backward pass on a CPU.
        layer.attention.inner_attention = ScaledDotProductAttention.Config()
    tiny = replace(
        model,
        dim=WIDTH,
        layers=layers,
        tok_embeddings=replace(model.tok_embeddings, embedding_dim=WIDTH),
        norm=replace(model.norm, normalized_shape=WIDTH),
        lm_head=replace(model.lm_head, in_features=WIDTH),
    )
    config.model_spec = replace(config.model_spec, model=tiny, post_optimizer_build_fn=prepare)
    config.dataloader, config.tokenizer = CountingLoader.Config(), NoTokenizer.Config()
    config.activation_checkpoint = None
    config.parallelism.spmd_backend = "partial_dtensor"  # The default needs a later PyTorch than 2.13.
    config.training = replace(
        config.training,
        steps=6,
        seq_len=LENGTH,
        global_batch_size=BATCH,
        local_batch_size=BATCH // 2,
        mixed_precision_param="float32",
        disable_cuda_graphs=True,
    )
    return config
