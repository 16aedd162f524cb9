"""A tiny language model of Paddle's own layers, with the shapes that real programs have and PaddleNLP's models lack.

It has no attention, so a run takes a fraction of a second. It always has buffers, and sizes that divide by little.
`--model_options` takes these switches:

    exempt   One parameter is exempt from the clip. Only this one is on by default.
    shared   Two layers share their weights with others: the embedding, and a linear layer with its bias.
    frozen   Some weights are frozen, and one has a learning rate of its own.
    unused   One parameter is never used, and one only by a few rows.
    one_row  One parameter has a single row, which sharding cannot split.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet.layers import mpu
from paddle.distributed.fleet.layers.mpu import mp_ops
from paddle.distributed.fleet.meta_parallel import LayerDesc, LocalSharedLayerDesc, PipelineLayer, SharedLayerDesc
from paddle.distributed.fleet.recompute import recompute, recompute_hybrid
from paddle.distributed.fleet.utils import sequence_parallel_utils as sequence
from paddle.distributed.flex_checkpoint.dcp.sharded_weight import build_sharded_state_dict

from accuracy.workloads import device
from accuracy.workloads.cpu import hybrid_recompute
from accuracy.workloads.data import IGNORED_LABEL, Batch
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.family import Family

# A row uses the rare parameter if the sum of its tokens leaves this remainder. In the suite, the first step has such a
# row, and so has the first after a resume: before its first gradient, the modes would not treat the parameter alike.
RARE_DIVISOR, RARE_REMAINDER = 31, 15
# Paddle refuses a seed that another named generator has, and fleet draws its own at random, from 1 to about 10,000.
NAMED_GENERATOR, NAMED_SEED = "irregular", 1_000_000


@dataclass(frozen=True)
class Config:
    flags: Flags
    witness: "Witness"
    exempt: bool = True
    shared: bool = False
    frozen: bool = False
    unused: bool = False
    one_row: bool = False
    tensor_parallel_degree: int = 1
    tensor_parallel_rank: int = 0
    tensor_parallel_output: bool = False
    sequence_parallel: bool = False
    virtual_pp_degree: int = 1

    @property
    def is_split(self) -> bool:
        return self.tensor_parallel_degree > 1

    def hybrid_context(self) -> dict[str, Any]:
        """Without sequence parallel, all mp ranks hold the same activations, and each need keep only a part."""
        if device.on_cpu():
            hybrid_recompute.install()
        group = fleet.get_hybrid_communicate_group().get_model_parallel_group()
        return {"mp_group": group, "offload": True, "partition": not self.sequence_parallel}


class Irregular(Family):
    def __init__(self, flags: Flags) -> None:
        super().__init__(flags)
        self.has_unused_parameters = bool(self.options().get("unused"))
        self._witness = Witness(flags)

    def config(self, **settings: Any) -> Config:
        return Config(self.flags, self._witness, **self.options() | settings)

    def build(self, **settings: Any) -> Any:
        return Model(self.config(**settings))

    def build_pipeline(self, **settings: Any) -> Any:
        return Pipeline(self.config(**settings))

    def parameters(self, model: Any) -> dict[str, Any]:
        parts = [layer for layer in model.sublayers() if hasattr(layer, "path")]
        return {f"{part.path}.{name}": value for part in parts for name, value in part.named_parameters()}

    def stage_parameters(self, pipeline: Any) -> dict[str, Any]:
        return self.parameters(pipeline)

    def split_axis(self, name: str) -> int | None:
        if name.endswith("up.weight"):
            return 1
        return 0 if name.endswith(("up.bias", "down.weight", "table.weight", "head.weight")) else None

    def tie(self, model: Any) -> None:
        model.tie()

    def inputs(self, batch: Batch) -> dict[str, Any]:
        return {"input_ids": paddle.to_tensor(batch.inputs)}

    def pipeline_inputs(self, batch: Batch) -> Any:
        return paddle.to_tensor(batch.inputs)

    def facts(self) -> dict[str, object]:
        return self._witness.facts()


class Witness:
    """Sees each pass through a block in the first step. A recomputed pass must repeat the first in every way."""

    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self._is_watching = True
        self._blocks: list[str] = []
        self._rows = 0
        self._draws: dict[str, set[float]] = defaultdict(set)
        self._precisions: set[str] = set()

    def see(self, block: str, hidden: Any) -> None:
        if not self._is_watching:
            return
        self._blocks.append(block)
        self._rows = hidden.shape[0]
        if self._flags.mode.use_recompute:
            for generator, number in self._draw():
                self._draws[generator].add(number)
            self._precisions.add(str(paddle.matmul(paddle.ones([1, 1]), paddle.ones([1, 1])).dtype))

    def facts(self) -> dict[str, object]:
        self._is_watching = False
        if not self._blocks:
            return {}
        first_passes = len(set(self._blocks)) * self._flags.micro_batches
        wrong = [generator for generator, numbers in self._draws.items() if len(numbers) != first_passes]
        if len(self._precisions) > 1:
            wrong.append("autocast")
        return {
            "block_passes": f"{len(self._blocks) / first_passes:g}",
            "activation_share": f"{self._rows / self._flags.mode.micro_batch_size / self._flags.recipe.max_seq_len:g}",
            "not_replayed": "+".join(wrong) or "none",
        }

    def _draw(self) -> Iterator[tuple[str, float]]:
        yield "python", random.random()
        yield "numpy", np.random.random_sample()
        yield "paddle", float(paddle.rand([], "float64"))
        with mpu.get_rng_state_tracker().rng_state(NAMED_GENERATOR):
            number = float(paddle.rand([], "float64"))
        yield "named_generator", number


class Embedding(nn.Layer):  # type: ignore[misc]
    """Like every part of the model, it has a `path`: the start of its parameters' names in the whole model."""

    path = "embedding"

    def __init__(self, config: Config) -> None:
        super().__init__()
        shape = config.flags.shape
        self._has_unused = config.unused
        self.table = (mpu.VocabParallelEmbedding if config.is_split else nn.Embedding)(
            shape.vocab_size, shape.hidden_size
        )
        self.row_bias = self.create_parameter([1, shape.hidden_size], is_bias=True) if config.one_row else None
        if config.unused:
            # As biases they do not decay, so it makes no difference whether their gradient is zero or missing.
            self.unused_bias = self.create_parameter([5], is_bias=True)
            self.rare_bias = self.create_parameter([shape.hidden_size], is_bias=True)

    @property
    def table_weight(self) -> Any:
        return self.table.weight

    def forward(self, tokens: Any) -> Any:
        hidden = self.table(tokens)
        if self.row_bias is not None:
            hidden = hidden + self.row_bias
        if self._has_unused:
            hidden = self._with_rare_bias(tokens, hidden)
        return hidden.flatten(stop_axis=1)

    def _with_rare_bias(self, tokens: Any, hidden: Any) -> Any:
        is_rare = tokens.numpy().sum(axis=1) % RARE_DIVISOR == RARE_REMAINDER
        if not is_rare.any():
            return hidden
        return hidden + self.rare_bias * paddle.to_tensor(is_rare[:, None, None]).astype(hidden.dtype)


class Mixer(nn.Linear):  # type: ignore[misc]
    def __init__(self, config: Config, path: str, weight: Any = None, bias: Any = None) -> None:
        """DualPipeV has both ends of the model on one rank, and passes the later layer the weights of the earlier."""
        super().__init__(config.flags.shape.hidden_size, config.flags.shape.hidden_size)
        if weight is not None:
            self.weight, self.bias = weight, bias
        self.path = "first_mixer" if config.shared else path
        self.weight.trainable = not config.frozen

    def forward(self, hidden: Any) -> Any:
        return hidden + nn.functional.linear(hidden, self.weight, self.bias)


class Norm(nn.LayerNorm):  # type: ignore[misc]
    def forward(self, hidden: Any) -> Any:
        """The second output takes no gradient, like the mask that many layers pass along."""
        return super().forward(hidden), paddle.ones([1])


class Block(nn.Layer):  # type: ignore[misc]
    def __init__(self, config: Config, index: int) -> None:
        super().__init__()
        self.path, self.config, self.recompute_function = f"layers.{index}", config, ""
        width, inner = config.flags.shape.hidden_size, config.flags.shape.intermediate_size
        self._is_first, self._is_last = index == 0, index == config.flags.shape.num_hidden_layers - 1
        self.norm = Norm(width)
        if config.sequence_parallel:
            self.up = sequence.ColumnSequenceParallelLinear(width, inner, has_bias=True, gather_output=False)
            self.down = sequence.RowSequenceParallelLinear(inner, width, input_is_parallel=True)
            for parameter in self.norm.parameters():
                sequence.mark_as_sequence_parallel_parameter(parameter)
        elif config.is_split:
            self.up = mpu.ColumnParallelLinear(width, inner, has_bias=True, gather_output=False)
            self.down = mpu.RowParallelLinear(inner, width, input_is_parallel=True)
        else:
            self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.register_buffer("scale", paddle.to_tensor(np.linspace(0.5, 1.5 + index / 4, width, dtype=np.float32)))

        self.down.bias.need_clip = not (config.exempt and index == 1)
        if config.frozen and index == 2:
            self.up.weight.trainable = self.norm.weight.trainable = False
            self.down.weight.optimize_attr["learning_rate"] = 0.5
        tracker = mpu.get_rng_state_tracker()
        if config.flags.mode.use_recompute and NAMED_GENERATOR not in tracker.states_:
            tracker.add(NAMED_GENERATOR, NAMED_SEED)

    def forward(self, received: Any) -> Any:
        """A stage gets a list under DualPipeV, and a dict under --pipeline_dicts."""
        received = received[0] if isinstance(received, list) else received
        hidden = received["hidden"] if isinstance(received, dict) else received
        if self.config.sequence_parallel and self._is_first:
            hidden = sequence.ScatterOp.apply(hidden)
        hidden = self._call_branch(hidden)
        if self.config.sequence_parallel and self._is_last:
            hidden = sequence.GatherOp.apply(hidden)
        return {"hidden": hidden} if self.config.flags.mode.pipeline_dicts and not self._is_last else hidden

    def _call_branch(self, hidden: Any) -> Any:
        """Recompute gets a tuple that needs a gradient, and keywords in another order than the function has."""
        if not self.training or not self.recompute_function:
            return self._branch(hidden, (hidden,), self.scale)
        if self.recompute_function == "hybrid":
            context = self.config.hybrid_context()
            return recompute_hybrid(context, lambda kept: self._branch(kept, (kept,), self.scale), hidden)
        options = {"use_reentrant": False} if self.recompute_function == "hooks" else {"offload_indices": [0]}
        return recompute(self._branch, hidden, scale=self.scale, residual=(hidden,), **options)

    def _branch(self, hidden: Any, residual: tuple[Any], scale: Any) -> Any:
        if self.training and paddle.in_dynamic_mode():
            self.config.witness.see(self.path, hidden)
        normed, _ = self.norm(hidden)
        return residual[0] + self.down(nn.functional.gelu(self.up(normed))) * scale


class Head(nn.Layer):  # type: ignore[misc]
    def __init__(self, config: Config, table_weight: Any = None) -> None:
        # By their variables' names, the first stage has the embedding before the mixer, and the last has this after it.
        super().__init__(name_scope="output")
        self.path, self.config = "embedding.table" if config.shared else "head", config
        shape = config.flags.shape
        with mpu.get_rng_state_tracker().rng_state() if config.is_split else nullcontext():
            self.weight = self.create_parameter([shape.vocab_size // config.tensor_parallel_degree, shape.hidden_size])
        self.weight.is_distributed = config.is_split
        if table_weight is not None:
            self.weight = table_weight

    @property
    def table_weight(self) -> Any:
        return self.weight

    def forward(self, hidden: Any) -> Any:
        if not self.config.is_split:
            return paddle.matmul(hidden, self.weight, transpose_y=True)
        group = fleet.get_hybrid_communicate_group().get_model_parallel_group()
        logits = paddle.matmul(mp_ops._c_identity(hidden, group), self.weight, transpose_y=True)
        return logits if self.config.tensor_parallel_output else mp_ops._c_concat(logits, group)

    def sharded_state_dict(self, structured_name_prefix: str = "") -> Any:
        axes = {"weight": 0} if self.config.is_split else {}
        return build_sharded_state_dict(self.state_dict(), axes, structured_name_prefix)


class Criterion(nn.Layer):  # type: ignore[misc]
    def __init__(self, config: Config) -> None:
        super().__init__()
        is_split = config.tensor_parallel_output
        self.losses = mpu.ParallelCrossEntropy() if is_split else nn.CrossEntropyLoss(reduction="none")

    def forward(self, logits: Any, labels: Any) -> Any:
        labels = labels.flatten().unsqueeze(1)
        count = (labels != IGNORED_LABEL).astype("float32").sum()
        return self.losses(logits.astype("float32"), labels).sum() / count.clip(min=1)


class Model(nn.Layer):  # type: ignore[misc]
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = Embedding(config)
        self.first_mixer = Mixer(config, "first_mixer")
        self.layers = nn.LayerList([Block(config, index) for index in range(config.flags.shape.num_hidden_layers)])
        self.last_mixer = Mixer(config, "last_mixer")
        self.head = Head(config)
        self.criterion = Criterion(config)
        self.tie()

    def tie(self) -> None:
        if self.config.shared:
            self.head.weight = self.embedding.table.weight
            self.last_mixer.weight, self.last_mixer.bias = self.first_mixer.weight, self.first_mixer.bias

    def recompute_enable(self) -> None:
        for block in self.layers:
            block.recompute_function = self.config.flags.mode.recompute_function

    def forward(self, input_ids: Any, labels: Any = None) -> Any:
        hidden = self.first_mixer(self.embedding(input_ids))
        for block in self.layers:
            hidden = block(hidden)
        logits = self.head(self.last_mixer(hidden))
        return logits if labels is None else (self.criterion(logits, labels), logits)


class Pipeline(PipelineLayer):  # type: ignore[misc]
    def __init__(self, config: Config) -> None:
        mode = config.flags.mode
        shared_layer = LocalSharedLayerDesc if mode.is_dual_pipe else SharedLayerDesc

        def end(key: str, weights: list[str], layer: type, **arguments: Any) -> Any:
            if config.shared:
                return shared_layer(key, layer, shared_weight_attr=weights, config=config, **arguments)
            return LayerDesc(layer, config=config, **arguments)

        # The runs use each way to cut a model into stages. DualPipeV's four chunks start at the listed layers.
        cut_by = "uniform" if mode.pp_degree == 2 else "layer:Block|Mixer"
        # The pipeline calls `recompute_hybrid` itself, around each layer.
        is_hybrid = mode.use_recompute and mode.recompute_function == "hybrid"
        super().__init__(
            [
                end("embedding", ["table_weight"], Embedding),
                end("mixer", ["weight", "bias"], Mixer, path="first_mixer"),
                *(LayerDesc(Block, config, index) for index in range(config.flags.shape.num_hidden_layers)),
                end("mixer", ["weight", "bias"], Mixer, path="last_mixer"),
                end("embedding", ["table_weight"], Head),
            ],
            topology=fleet.get_hybrid_communicate_group().topology(),
            loss_fn=Criterion(config),
            seg_method=[0, 3, 4, 5] if mode.is_dual_pipe else cut_by,
            recompute_interval=int(is_hybrid),
            recompute_ctx=config.hybrid_context() if is_hybrid else None,
            num_virtual_pipeline_stages=config.virtual_pp_degree,
            use_dualpipev=mode.is_dual_pipe,
        )
        self._function_in_blocks = "" if is_hybrid else mode.recompute_function

    def recompute_enable(self) -> None:
        for block in self.sublayers():
            if isinstance(block, Block):
                block.recompute_function = self._function_in_blocks
