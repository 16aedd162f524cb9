"""Let `GradScaler` work on a CPU. Its one operator has a kernel there, but it turns itself off on that device."""

from paddle.amp import grad_scaler

from accuracy.workloads.patching import Overlay, expect_in_source


def install() -> None:
    expect_in_source(grad_scaler.AmpScaler.__init__, "tracer._expected_place.is_custom_place()")
    tracer = grad_scaler._dygraph_tracer()
    accelerator = Overlay(tracer._expected_place, is_custom_place=lambda: True)
    grad_scaler._dygraph_tracer = lambda: Overlay(tracer, _expected_place=accelerator)
