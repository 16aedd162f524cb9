"""The probe under DeepSpeed's ZeRO 1, 2 and 3.

ZeRO joins the parameters of a group into one flat float32 buffer, of which each rank keeps a part, and hands that to an
ordinary optimizer. Here each rank's part is cut up again, so the rest of the probe sees a flat slice of each parameter.
"""

import importlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from .patching import wrap
from .recorder import Tensor, Trained, UnsupportedError
from .steps import Probe

Stock = Callable[..., Any]


def moments_in(state: Mapping[str, Any]) -> tuple[Tensor | None, Tensor | None]:
    """Return the first and second moment from the state that a PyTorch optimizer keeps for one tensor."""
    return state.get("exp_avg", state.get("momentum_buffer")), state.get("exp_avg_sq")


class ZeroHooks:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        # While ZeRO steps, the hooks on the ordinary optimizer inside it stand aside.
        self.is_stepping = False
        self._buffers_updated = 0

    def install(self, engines: Any) -> None:
        wrap(engines.DeepSpeedEngine, "__init__", self._new_engine)
        wrap(engines.DeepSpeedEngine, "backward", self._backward)
        stages_1_and_2 = importlib.import_module("deepspeed.runtime.zero.stage_1_and_2").DeepSpeedZeroOptimizer
        stage_3 = importlib.import_module("deepspeed.runtime.zero.stage3").DeepSpeedZeroOptimizer_Stage3
        self._kinds = stages_1_and_2, stage_3
        for kind in self._kinds:
            wrap(kind, "step", self._step)
            wrap(kind, "unscale_and_clip_grads", self._clip)
            wrap(kind, "_optimizer_step", self._update)
        wrap(engines, "clip_grad_norm_", self._plain_clip)

    def _new_engine(self, stock: Stock, engine: Any, /, *args: Any, **kwargs: Any) -> None:
        stock(engine, *args, **kwargs)
        self._probe.attempt(lambda: self._learn(engine))

    def _learn(self, engine: Any) -> None:
        zero = engine.optimizer
        if zero is None or type(zero).__name__ == "DeepSpeedZeRoOffload":
            return  # This engine only runs a frozen model, such as DPO's reference.
        if engine.mpu is not None or engine.has_moe_layers or engine.zero_offload_optimizer():
            raise UnsupportedError("it knows DeepSpeed only without model parallel, experts and optimizer offload")
        if not isinstance(zero, self._kinds):
            if zero not in self._probe.optimizers:
                raise UnsupportedError(f"it does not know DeepSpeed's {type(zero).__name__}. Use ZeRO 1, 2 or 3")
            self._probe.parallel.add("DeepSpeed")
            return
        self._probe.parallel.add(f"ZeRO{int(engine.zero_optimization_stage())}")
        self._probe.optimizers.pop(zero.optimizer, None)
        self._probe.optimizers[zero] = _held_by

    def _backward(self, stock: Stock, engine: Any, /, *args: Any, **kwargs: Any) -> Any:
        if engine.fp16_enabled():
            self._probe.loss_scale = self._probe.attempt(lambda: float(engine.optimizer.loss_scale))
        return stock(engine, *args, **kwargs)

    def _plain_clip(self, stock: Stock, parameters: Any, *args: Any, **kwargs: Any) -> Any:
        """Without ZeRO, the engine clips the model's own gradients."""
        self._probe.before_clip(self._probe.held)
        return stock(parameters, *args, **kwargs)

    def _step(self, stock: Stock, zero: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.is_stepping, self._buffers_updated = True, 0
        try:
            result = stock(zero, *args, **kwargs)
        finally:
            self.is_stepping = False
        self._probe.attempt(lambda: self._end_step(zero))
        return result

    def _end_step(self, zero: Any) -> None:
        if not self._buffers_updated:
            # ZeRO has dropped the gradients after an overflow. The trainer counts that as a step, and so do we.
            for index in range(len(_buffers(zero))):
                slices = _slices(zero, index)
                overflown = [replace(held, gradient=held.weight.new_full([1], math.inf)) for held in slices]
                self._probe.before_update(zero, overflown, 1.0, zero.optimizer.param_groups[0].get("lr"))
                self._probe.after_update(slices)
        if self._probe.loss_scale is not None:
            self._probe.next_scale = float(zero.loss_scale)
        self._probe.optimizer_done(zero)

    def _clip(self, stock: Stock, zero: Any, /, *args: Any, **kwargs: Any) -> Any:
        """ZeRO clips and updates its buffers one after another."""
        self._probe.before_clip(lambda: _slices(zero, self._buffers_updated), self._probe.scale)
        return stock(zero, *args, **kwargs)

    def _update(self, stock: Stock, zero: Any, index: int, *args: Any, **kwargs: Any) -> Any:
        self._probe.attempt(
            lambda: self._probe.before_update(zero, _slices(zero, index), 1.0, zero.optimizer.param_groups[0].get("lr"))
        )
        result = stock(zero, index, *args, **kwargs)
        self._buffers_updated += 1
        self._probe.attempt(lambda: self._probe.after_update(_slices(zero, index), _moments(zero, index)))
        return result


def _is_stage_3(zero: Any) -> bool:
    return hasattr(zero, "fp32_partitioned_groups_flat")


def _buffers(zero: Any) -> list[Tensor]:
    return list(zero.fp32_partitioned_groups_flat if _is_stage_3(zero) else zero.single_partition_of_fp32_groups)


def _held_by(zero: Any) -> list[Trained]:
    groups = zero.fp16_groups if _is_stage_3(zero) else zero.bit16_groups
    return [Trained(id(parameter), None, None, "ZeRO") for group in groups for parameter in group]


def _spans(zero: Any, index: int) -> Iterator[tuple[Tensor, slice]]:
    """Yield the parameters of which this rank has a part in one buffer, and where that part lies."""
    if not _is_stage_3(zero):
        for parameter in zero.bit16_groups[index]:
            if parameter._hp_mapping is not None:
                address = parameter._hp_mapping.hp_fragment_address
                yield parameter, slice(address.start, address.start + address.numel)
        return
    start = 0
    for parameter in zero.fp16_groups[index]:
        share = parameter.partition_numel()
        # The last ranks' shares are padded.
        size = min(share, parameter.ds_numel - share * zero.dp_process_group.rank())
        if size > 0:
            yield parameter, slice(start, start + size)
        start += share


def _slices(zero: Any, index: int) -> list[Trained]:
    buffer = _buffers(zero)[index]
    group = zero.optimizer.param_groups[zero.sub_group_to_group_id[index] if _is_stage_3(zero) else index]
    part = str(importlib.import_module("deepspeed.comm").get_rank(zero.dp_process_group))
    return [
        Trained(
            id(parameter),
            buffer.detach()[span],
            None if buffer.grad is None else buffer.grad[span],
            "ZeRO",
            part,
            group.get("lr"),
        )
        for parameter, span in _spans(zero, index)
    ]


def _moments(zero: Any, index: int) -> dict[object, list[Tensor | None]]:
    moments = moments_in(zero.optimizer.state.get(_buffers(zero)[index], {}))
    return {
        id(parameter): [None if moment is None else moment[span] for moment in moments]
        for parameter, span in _spans(zero, index)
    }
