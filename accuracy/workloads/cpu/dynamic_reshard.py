"""Reduce-scatter of a distributed tensor in the dynamic graph, as an all-reduce and a slice: it has no CPU kernel."""

from typing import Any

import paddle.distributed as dist
from paddle.base import core

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(dist.reshard, "paddle.base.core.reshard(dist_tensor, dist_attr)")
    stock = core.reshard

    def by_way_of_replicas(tensor: Any, target: Any) -> Any:
        if tensor.is_dist() and any(placement.is_partial() for placement in tensor.placements):
            replicated = core.TensorDistAttr()
            replicated.process_mesh, replicated.dims_mapping = tensor.process_mesh, [-1] * tensor.ndim
            tensor = stock(tensor, replicated)
        return stock(tensor, target)

    core.reshard = by_way_of_replicas
