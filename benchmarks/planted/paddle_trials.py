"""Plant the bugs in a built-in Paddle run. This file is a hook that starts after the probe."""

from typing import Any

from _accuracy_probe.patching import after_import, wrap
from bugs import Plan


class Planter:
    def __init__(self, workload: Any) -> None:
        self._paddle = paddle = workload.paddle
        self._plan = Plan(paddle)
        self._parameters: dict[str, Any] = {}
        wrap(workload, "build_optimizer", self._learn_names)
        wrap(paddle.nn.Layer, "__call__", self._call)
        wrap(paddle.optimizer.AdamW, "_append_optimize_op", self._update)
        wrap(paddle.optimizer.Optimizer, "_apply_optimize", self._optimize)
        hybrid = paddle.distributed.fleet.meta_optimizers.dygraph_optimizer.hybrid_parallel_optimizer
        # With sharding stage 1, this clip runs before the optimizer is called.
        wrap(hybrid.HybridParallelClipGrad, "__call__", self._clip)
        self._has_damaged_gradient = False

    def _learn_names(self, stock: Any, parameters: dict[str, Any], flags: Any) -> Any:
        self._parameters = parameters
        return stock(parameters, flags)

    def _is_due(self, phase: str, weight: Any) -> bool:
        target = self._parameters.get(f"{self._plan.module(phase)}.weight")
        return target is not None and weight is not None and weight.name.removeprefix("slice@") == target.name

    def _call(self, stock: Any, layer: Any, /, *args: Any, **kwargs: Any) -> Any:
        weight, forward = layer._parameters.get("weight"), layer.forward

        def wrong_backward(first: Any, *others: Any) -> Any:
            first = first * 1.0
            if not first.stop_gradient:
                first.register_hook(self._plan.damage)
            return forward(first, *others)

        if self._is_due("forward", weight):
            layer.forward = lambda *inputs: self._plan.damage(forward(*inputs))
        elif self._is_due("backward", weight):
            layer.forward = wrong_backward
        else:
            return stock(layer, *args, **kwargs)
        try:
            return stock(layer, *args, **kwargs)
        finally:
            del layer.forward

    def _clip(self, stock: Any, clip: Any, params_grads: Any) -> Any:
        self._damage_gradient(params_grads)
        return stock(clip, params_grads)

    def _damage_gradient(self, params_grads: Any) -> None:
        for parameter, gradient in params_grads:
            if self._is_due("gradient", parameter) and not self._has_damaged_gradient:
                self._paddle.assign(self._damage_inside(gradient), gradient)
        self._has_damaged_gradient = True

    def _damage_inside(self, tensor: Any) -> Any:
        """A flat slice may end in padding, which no step clears. What was moved there would spoil the later trials."""
        size = int(tensor.nonzero().max()) + 1 if tensor.ndim == 1 and (tensor != 0).any() else None
        if size is None or size == tensor.shape[0]:
            return self._plan.damage(tensor)
        return self._paddle.concat([self._plan.damage(tensor[:size]), tensor[size:]])

    def _update(self, stock: Any, optimizer: Any, block: Any, pair: Any) -> Any:
        weight, before = pair[0], pair[0].clone()
        result = stock(optimizer, block, pair)
        if self._is_due("update", weight):
            self._paddle.assign(before + self._damage_inside(weight - before), weight)
        return result

    def _optimize(
        self, stock: Any, optimizer: Any, loss: Any, startup_program: Any, params_grads: Any, **kw: Any
    ) -> Any:
        self._damage_gradient(params_grads)
        saved = [(parameter, parameter.clone()) for parameter, _ in params_grads]
        result = stock(optimizer, loss, startup_program, params_grads, **kw)
        for parameter, before in saved:
            self._paddle.assign(before, parameter)
        for kind in "moment1", "moment2":
            for moment in optimizer._accumulators[kind].values():
                moment.zero_()
        self._plan.step += 1
        self._has_damaged_gradient = False
        return result


def start() -> None:
    after_import("accuracy.workloads.optimizer", Planter)
