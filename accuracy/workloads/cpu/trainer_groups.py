"""Let PaddleNLP's `Trainer` form its groups and wrap its model on a CPU. It offers no setting for what needs a GPU."""

from typing import Any

import paddle

from accuracy.workloads.cpu import (
    collectives,
    dropout_generators,
    fused_buffers,
    mailbox,
    sharded_checkpoint,
    sharding_devices,
    tensor_parallel,
)


def install(strategy: Any) -> None:
    """Call this just before `fleet.init`, with the strategy that the Trainer has made."""
    for stand_in in collectives, tensor_parallel, sharded_checkpoint, fused_buffers, dropout_generators:
        stand_in.install()
    if strategy.hybrid_configs["sharding_degree"] > 1:
        sharding_devices.install()
    if strategy.hybrid_configs["pp_degree"] > 2:
        mailbox.install()
    # Single sends do the work of batched ones, and a sum and a scale do that of an average.
    strategy.hybrid_configs["pp_configs"].use_batch_p2p_comm = False
    strategy.hybrid_configs["sharding_configs"].use_reduce_avg = False
    paddle.device.synchronize = lambda *_: None
