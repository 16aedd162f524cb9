"""Let segment parallel exchange its tensors in the right direction.

PaddleNLP calls `alltoall(inputs, outputs)`, the order of Paddle 2. Paddle 3 takes the outputs first, so
the attention reads memory that nothing has written.
"""

import paddle.distributed as dist
from paddlenlp.transformers import segment_parallel_utils

from accuracy.workloads.patching import Overlay, expect_in_source

EFFECT = "segment parallel's all-to-all sends its inputs and fills its outputs"


def install() -> None:
    expect_in_source(segment_parallel_utils, "dist.alltoall(comm_tensor_list, output_list, group=group)")
    segment_parallel_utils.dist = Overlay(
        dist, alltoall=lambda inputs, outputs, group: dist.alltoall(outputs, inputs, group=group)
    )
