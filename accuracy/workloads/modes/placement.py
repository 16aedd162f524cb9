"""Where each tensor lies under semi-automatic parallel. The model is unmodified; Paddle derives the collectives."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import paddle
import paddle.distributed as dist

from accuracy.workloads.data import Batch
from accuracy.workloads.errors import InputError
from accuracy.workloads.models.family import Family
from accuracy.workloads.modes.trainer import Facts
from accuracy.workloads.weights import Weights, set_weights


class Placement:
    def __init__(self, family: Family) -> None:
        mode = family.flags.mode
        self._family = family
        self._stage = mode.sharding_stage
        self._plan_file = mode.mp_plan
        self._split_parameters = 0
        degrees = {name: degree for name, degree in [("dp", mode.data_shards), ("mp", mode.mp_degree)] if degree > 1}
        self.mesh = dist.ProcessMesh(np.arange(mode.ranks).reshape(list(degrees.values())), dim_names=list(degrees))
        dist.set_mesh(self.mesh)

    def load(self, model: Any, weights: Weights) -> dict[str, Any]:
        """Set the weights, spread them over the mesh, and return the new parameters."""
        set_weights(self._family.parameters(model), weights)
        axes = self._planned_axes(weights) if self._plan_file else {name: self._axis(name) for name in weights}
        for path, layer in model.named_sublayers():
            for name, parameter in list(layer.named_parameters(include_sublayers=False)):
                if f"{path}.{name}" in axes:  # A tied weight has its first name only.
                    setattr(layer, name, self._spread(parameter, "mp", axes[f"{path}.{name}"]))
        self._family.tie(model)
        parameters = self._family.parameters(model)
        self._split_parameters = sum(value._local_shape != value.shape for value in parameters.values())
        return parameters

    def feed(self, batch: Batch) -> tuple[Any, Any, Batch]:
        """Return the inputs and labels on the mesh, and the rows of them that are on this rank."""
        inputs, labels = (self._spread(paddle.to_tensor(tokens), "dp", 0) for tokens in (batch.inputs, batch.labels))
        return inputs, labels, Batch(inputs._local_value().numpy(), labels._local_value().numpy())

    def shard(self, optimizer: Any) -> Any:
        """Return the optimizer with its state, and in later stages more, split over the data-parallel ranks."""
        return dist.shard_optimizer(optimizer, getattr(dist, f"ShardingStage{self._stage}")("dp", self.mesh))

    def facts(self) -> Facts:
        return {"split_parameters": self._split_parameters, "placed_by": "plan" if self._plan_file else "rule"}

    def _spread(self, tensor: Any, over: str, axis: int | None) -> Any:
        """Split one axis of a tensor over one dimension of the mesh, if the mesh has it."""
        is_split = [name == over and axis is not None for name in self.mesh.dim_names]
        return dist.shard_tensor(
            tensor, self.mesh, [dist.Shard(axis) if split else dist.Replicate() for split in is_split]
        )

    def _axis(self, name: str) -> int | None:
        return self._family.split_axis(name) if "mp" in self.mesh.dim_names else None

    def _planned_axes(self, weights: Weights) -> dict[str, int | None]:
        try:
            plan = json.loads(Path(self._plan_file).read_bytes())
            meshes, mappings = plan["meshes"], {name: plan["dims_mapping"][name] for name in ["inputs", *weights]}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"cannot use the plan {self._plan_file}: {error!r}. Tune this model again.") from error
        if meshes != [self.mesh.process_ids] or 0 in mappings["inputs"]:
            raise InputError(f"the plan {self._plan_file} splits stages or data, and this trainer takes only mp plans")
        return {name: mapping.index(0) if 0 in mapping else None for name, mapping in mappings.items()}
