"""Reduce-scatter for the static auto-parallel engine, as an all-reduce and a slice: it has no CPU kernel."""

from typing import Any

from paddle.base.libpaddle import pir
from paddle.distributed.auto_parallel.static.reshard_funcs.p_to_r_reshard_func import PToRReshardFunction
from paddle.distributed.auto_parallel.static.reshard_funcs.p_to_s_reshard_func import PToSReshardFunction
from paddle.distributed.auto_parallel.static.reshard_funcs.r_to_s_reshard_func import RToSReshardFunction

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(PToSReshardFunction, "def reshard(self, src_dist_attr, dst_dist_attr, src_value, dst_type)")
    PToSReshardFunction.reshard = _partial_to_shard


def _partial_to_shard(_: Any, source: Any, target: Any, value: Any, target_type: Any) -> Any:
    replicated = pir.create_tensor_dist_attribute(source.process_mesh, [-1] * len(source.dims_mapping), {})
    whole = PToRReshardFunction().reshard(source, replicated, value, pir.cvt_to_dist_type(value.type(), replicated))
    return RToSReshardFunction().reshard(replicated, target, whole, target_type)
