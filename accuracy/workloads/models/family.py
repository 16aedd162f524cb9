"""All that the training loop and the modes know about a model. The defaults suit PaddleNLP's recent decoders."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import paddle

from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError, require
from accuracy.workloads.flags import Flags
from accuracy.workloads.weights import Shapes, Weights, seeded_weights


class Family(ABC):
    # The modules of `modes/` that can train this family.
    routes: tuple[str, ...] = ("dygraph",)
    # In a decoder layer: the norm that sees its input, and the smallest part of `self_attn` that is ever recomputed.
    first_norm = "input_layernorm"
    attention_core = "forward"
    # Whether a step can leave a parameter without a gradient, which `DataParallel` must be told.
    has_unused_parameters = False

    def __init__(self, flags: Flags) -> None:
        self.flags = flags
        self.check()

    def check(self) -> None:
        """Refuse flags that this family cannot honour."""
        require(
            self.flags.mode.route in self.routes,
            f"--model_type {self.flags.recipe.model_type} cannot train in the mode {self.flags.mode.route}. "
            f"Change the mode's flags; it trains in: {', '.join(self.routes)}.",
        )

    # How the model is configured and built. `parallel` is what the configuration must say about this rank's
    # groups, such as `tensor_parallel_degree`. Without it, the model is the whole one.

    @abstractmethod
    def build(self, **parallel: Any) -> Any:
        """Return the model with its criterion."""

    def build_pipeline(self, **parallel: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} lists the route `pipeline`, so it must define this")

    def with_options(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return a configuration's keys: those that the flags imply, the family's settings, and --model_options."""
        flags = self.flags
        implied = {
            **asdict(flags.shape),
            "seq_length": flags.recipe.max_seq_len,
            "tensor_parallel_output": False,
            "recompute": flags.mode.use_recompute,
            "recompute_granularity": flags.mode.recompute_granularity,
        }
        return {**implied, **settings, **self.options()}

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
        return dict(pipeline.state_dict())

    def seeded_weights(self, shapes: Shapes) -> Weights:
        return seeded_weights(shapes, self.flags.recipe.seed, self.flags.recipe.initializer_range)

    def from_checkpoint(self, stored: Weights) -> Weights:
        """Give the tensors of a dygraph checkpoint the model's names."""
        return stored

    # How semi-automatic parallel splits it. Under fleet, PaddleNLP's own configuration does that.

    def split_axis(self, name: str) -> int | None:
        raise NotImplementedError(f"{type(self).__name__} lists an auto-parallel route, so it must define this")

    def tie(self, model: Any) -> None:  # noqa: B027
        """Share the tied weights again, after the parameters were replaced by distributed ones."""

    # How it is fed.

    def loss(self, model: Any, batch: Batch) -> Any:
        """Return the mean loss over the batch's tokens."""
        inputs, labels = paddle.to_tensor(batch.inputs), paddle.to_tensor(batch.labels)
        mask = {} if batch.mask is None else {"attention_mask": paddle.to_tensor(batch.mask)}
        return model(input_ids=inputs, labels=labels, **mask)[0]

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
