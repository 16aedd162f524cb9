"""All that the training loop, the modes and the relations know about a model. Most families need only this class."""

import importlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import paddle

from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError, require
from accuracy.workloads.flags import Flags
from accuracy.workloads.models.records import RECORDS
from accuracy.workloads.weights import Shapes, Weights, seeded_weights

OUTPUT_LAYER = "lm_head.weight"


class Family:
    # In a decoder layer, the norm that sees its input.
    first_norm = "input_layernorm"
    # Whether a step can leave a parameter without a gradient, which `DataParallel` must be told.
    has_unused_parameters = False

    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self.record = RECORDS[flags.recipe.model_type]
        self.attention_core = self.record.attention_core

    def check(self) -> None:
        """Refuse flags that this family cannot train with."""
        name, shape, mode = self.flags.recipe.model_type, self.flags.shape, self.flags.mode
        require(bool(self.record.routes), f"--model_type {name} does not train here; the task `families` checks it")
        require(
            mode.route in self.record.routes,
            f"--model_type {name} cannot train in the mode {mode.route}. "
            f"Change the mode's flags; it trains in: {', '.join(self.record.routes)}.",
        )
        require(
            shape.num_attention_heads % mode.mp_degree == 0 and shape.intermediate_size % mode.mp_degree == 0,
            "the heads and the intermediate size must be multiples of --mp_degree",
        )
        if "rope_theta" in self.record.settings:
            require(
                shape.num_attention_heads % 2 == 0 and shape.hidden_size // shape.num_attention_heads % 2 == 0,
                f"{self.record.prefix} needs an even number of heads, each of even width",
            )

    # How the model is configured and built. `settings` are further keys of the configuration, such as what it must
    # say about this rank's groups. Without them, the model is the whole one.

    @property
    def model_class(self) -> Any:
        module = importlib.import_module(f"paddlenlp.transformers.{self.record.package}.modeling")
        return getattr(module, f"{self.record.prefix}ForCausalLM")

    @property
    def pipeline_class(self) -> Any:
        module = importlib.import_module(f"paddlenlp.transformers.{self.record.package}.modeling_pp")
        return getattr(module, f"{self.record.prefix}ForCausalLMPipe")

    def build(self, **settings: Any) -> Any:
        """Return the model with its criterion."""
        return self.model_class(self.config(**settings))

    def build_pipeline(self, **settings: Any) -> Any:
        return self.pipeline_class(self.config(**settings))

    def config(self, **settings: Any) -> Any:
        flags = self.flags
        implied = {
            **asdict(flags.shape),
            "seq_length": flags.recipe.max_seq_len,
            "use_cache": False,
            "tensor_parallel_output": False,
            "recompute": flags.mode.use_recompute,
            "recompute_granularity": flags.mode.recompute_granularity,
        }
        recorded = {
            key: value(flags.shape) if callable(value) else value for key, value in self.record.settings.items()
        }
        config = self.model_class.config_class(**implied | recorded | self.options() | settings)
        # The constructor of Llama's configuration forgets these two.
        config.update({key: settings[key] for key in ("fuse_attention_qkv", "fuse_attention_ffn") if key in settings})
        return config

    def options(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.flags.recipe.model_options or "{}"))
        except (TypeError, ValueError) as error:
            raise InputError(
                f'--model_options must be a JSON object, such as {{"rope_theta": 500}}: {error}'
            ) from error

    # Its weights, always under the names that they have in the whole model.

    def parameters(self, model: Any) -> dict[str, Any]:
        return dict(model.named_parameters())

    def stage_parameters(self, pipeline: Any) -> dict[str, Any]:
        """A pipeline stage numbers its layers from 0; only its state has the whole model's names."""
        parameters = dict(pipeline.state_dict())
        if pipeline.config.tie_word_embeddings and OUTPUT_LAYER in parameters:
            parameters[f"{self.model_class.base_model_prefix}.embed_tokens.weight"] = parameters.pop(OUTPUT_LAYER)
        return parameters

    def seeded_weights(self, shapes: Shapes) -> Weights:
        return seeded_weights(shapes, self.flags.recipe.seed, self.flags.recipe.initializer_range)

    def from_checkpoint(self, stored: Weights) -> Weights:
        """Give the tensors of a dygraph checkpoint the model's names."""
        return stored

    # How semi-automatic parallel splits it. Under fleet, PaddleNLP's own configuration does that.

    def split_axis(self, name: str) -> int | None:
        raise NotImplementedError(f"{type(self).__name__} lists an auto-parallel route, so it must define this")

    def tie(self, model: Any) -> None:
        """Share the tied weights again, after the parameters were replaced by distributed ones."""

    # How it is fed.

    def inputs(self, batch: Batch) -> dict[str, Any]:
        """Return the model's arguments, without the labels."""
        mask = {} if batch.mask is None else {"attention_mask": paddle.to_tensor(batch.mask)}
        return {"input_ids": paddle.to_tensor(batch.inputs), **mask}

    def loss(self, model: Any, batch: Batch) -> Any:
        """Return the mean loss over the batch's tokens."""
        return model(**self.inputs(batch), labels=paddle.to_tensor(batch.labels))[0]

    def unreported_loss(self) -> float:
        """Return the part of the latest batch's loss that the model trains on and leaves out of what it returns."""
        return 0.0

    def pipeline_inputs(self, batch: Batch) -> Any:
        """Return what the first stage takes."""
        inputs = paddle.to_tensor(batch.inputs)
        return inputs if batch.mask is None else (inputs, paddle.to_tensor(batch.mask))

    # What it adds to the log of a dygraph run.

    def columns(self, parameters: Mapping[str, Any]) -> dict[str, float]:
        """Return further metrics of a step. It is called after the backward pass and before the update."""
        return {}

    def facts(self) -> dict[str, object]:
        """Return further facts, after the first step."""
        return {}

    def final_facts(self, before: Weights, after: Weights) -> dict[str, object]:
        """Return facts about what the whole run did to the weights."""
        return {}


class ChatGLM(Family):
    """It takes its whole mask from the caller, and two positions for each token: in the context, and after it."""

    CONTEXT = 4

    def inputs(self, batch: Batch) -> dict[str, Any]:
        real = np.ones_like(batch.inputs, np.bool_) if batch.mask is None else batch.mask
        counted = np.maximum(real.cumsum(axis=1) - 1, 0)
        in_context = np.minimum(counted, self.CONTEXT)
        return {
            "input_ids": paddle.to_tensor(batch.inputs),
            "attention_mask": paddle.to_tensor(np.tri(real.shape[1], dtype=np.int64) * real[:, None, None]),
            "position_ids": paddle.to_tensor(np.stack([in_context, counted - in_context], axis=1)),
        }
