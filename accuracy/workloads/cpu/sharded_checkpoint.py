"""Let `load_state_dict` reshard on a CPU. It moves each piece to a GPU before it sends it."""

import paddle
from paddle.distributed.flex_checkpoint.dcp import reshard_comm

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(reshard_comm, ".cuda()")
    paddle.Tensor.cuda = lambda tensor, *_: tensor
