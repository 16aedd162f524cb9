"""Let fleet fuse parameters and gradients into flat buffers on a CPU, as sharding v2 does."""

from paddle.distributed.fleet.utils import tensor_fusion_helper

from accuracy.workloads.patching import expect_in_source


def install() -> None:
    expect_in_source(tensor_fusion_helper, "alignment = {", "__current_device_type__")
    # A GPU's alignment, so that the buffers have the same padding.
    tensor_fusion_helper.alignment["cpu"] = tensor_fusion_helper.alignment["gpu"]
    tensor_fusion_helper.__current_device_type__ = "cpu"
