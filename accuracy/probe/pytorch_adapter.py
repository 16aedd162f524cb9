"""The probe in PyTorch 2."""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .patching import after_import, wrap
from .recorder import Framework, Module, Tensor, Trained, UnsupportedError
from .steps import Probe

OLDEST, NEXT_MAJOR = (2, 4), (3, 0)
CLIPS = ("clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_")
Stock = Callable[..., Any]


def attach(torch: Any, folder: Path, fingerprint_steps: set[int]) -> None:
    if not OLDEST <= tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < NEXT_MAJOR:
        raise UnsupportedError("it knows 2.4 and the later releases of 2")
    framework = PyTorch(torch)
    probe = Probe(framework, folder, fingerprint_steps)
    _Hooks(framework, probe).install()
    probe.is_on = True


class PyTorch(Framework):
    def __init__(self, torch: Any) -> None:
        super().__init__(torch)
        self._without_modes = importlib.import_module("torch.utils._python_dispatch")._disable_current_modes
        self._place: tuple[int, int] | None = None
        self.is_pipelined = False

    def place(self) -> tuple[int, int]:
        """It is remembered, because the last step may be written after the process group is gone."""
        distributed = self.library.distributed
        if distributed.is_available() and distributed.is_initialized():
            self._place = distributed.get_rank(), distributed.get_world_size()
        return self._place or (int(os.environ.get("RANK") or 0), int(os.environ.get("WORLD_SIZE") or 1))

    def device_name(self, tensor: Tensor) -> str:
        kind = tensor.device.type
        return "cpu" if kind == "cpu" else str(getattr(self.library, kind).get_device_name(tensor.device))

    @contextmanager
    def aside(self) -> Iterator[None]:
        # Selective checkpointing is a dispatch mode that counts operators, and must not count ours.
        with self.library.no_grad(), self._without_modes():
            yield

    def local(self, tensor: Tensor) -> Tensor | None:
        tensor = getattr(tensor, "_local_tensor", tensor)
        if hasattr(tensor, "trigger_wait"):
            tensor = tensor.trigger_wait()
        if tensor.is_meta or tensor.is_nested or self.library.nn.parameter.is_lazy(tensor):
            return None
        return tensor.detach().to_dense() if tensor.is_sparse else tensor.detach()

    def is_partial(self, tensor: Tensor) -> bool:
        return any(placement.is_partial() for placement in getattr(tensor, "placements", ()))

    def widen(self, tensor: Tensor) -> Tensor:
        if tensor.is_complex():
            raise UnsupportedError("it met a complex tensor, and knows only real ones")
        return tensor.to(self.library.float64)

    def numbers(self, values: Sequence[Any], like: Tensor) -> Tensor:
        return self.library.tensor(values, dtype=self.library.float64, device=like.device)

    def device(self, tensor: Tensor) -> str:
        return str(tensor.device)

    def children(self, module: Module) -> Mapping[str, Module]:
        return dict(vars(module).get("_modules", {}))

    def parameter(self, parameter: Tensor) -> Trained:
        return Trained(id(parameter), parameter, None)

    def trained(self, parameters: Iterable[Tensor]) -> list[Trained]:
        return [Trained(id(one), one, one.grad, self._group(one)) for one in parameters if one.requires_grad]

    def needs_gradient(self, tensor: Tensor) -> bool:
        return bool(tensor.requires_grad)

    def gradients_on(self) -> bool:
        return bool(self.library.is_grad_enabled())

    def view(self, tensor: Tensor) -> Tensor:
        return self.library.ops.aten.alias(tensor)

    def is_coarse(self, tensor: Tensor) -> bool:
        uses_tf32 = tensor.is_cuda and self.library.get_float32_matmul_precision() != "highest"
        return super().is_coarse(tensor) or uses_tf32

    def _group(self, parameter: Tensor) -> str:
        if hasattr(parameter, "placements"):
            axes = ["copy" if placement.is_replicate() else "split" for placement in parameter.placements]
            return f"{'x'.join(axes)} on {parameter.device_mesh.mesh_dim_names} {tuple(parameter.device_mesh.shape)}"
        return "stage" if self.is_pipelined else "whole"


class _Hooks:
    def __init__(self, framework: PyTorch, probe: Probe) -> None:
        self._torch, self._framework, self._probe = framework.library, framework, probe
        self._stock_call = self._torch.nn.Module._call_impl
        # An optimizer may run another, as ZeroRedundancyOptimizer does. The outer one is watched.
        self._running: list[Any] = []
        self._closure_calls = 0
        # What a loss scaler has done in this step, by the optimizer's id.
        self._unscaled: set[int] = set()
        self._updates = 0
        self._has_known_clip = False

    def install(self) -> None:
        torch = self._torch
        optimizers = importlib.import_module("torch.optim.optimizer")
        optimizers.register_optimizer_step_pre_hook(self._before_step)
        optimizers.register_optimizer_step_post_hook(self._after_step)
        wrap(torch.optim.Optimizer, "add_param_group", self._add_param_group)
        wrap(torch.optim.Optimizer, "zero_grad", self._zero_grad)
        wrap(torch.nn.Module, "zero_grad", self._zero_grad)
        # `_call_impl` lies outside the module's own hooks, in which FSDP2 and tensor parallel gather and reduce.
        wrap(torch.nn.Module, "_call_impl", self._call)
        wrap(torch.autograd, "backward", self._backward)
        for name in CLIPS:
            for owner in torch.nn.utils, torch.nn.utils.clip_grad:
                if hasattr(owner, name):
                    wrap(owner, name, self._clip)
        wrap(torch.amp.GradScaler, "scale", self._scale)
        wrap(torch.amp.GradScaler, "unscale_", self._unscale)
        wrap(torch.amp.GradScaler, "step", self._scaled_step)
        after_import("torch.distributed.pipelining.stage", lambda found: self._probe.attempt(lambda: self._pipe(found)))
        if self._probe.takes_fingerprints:
            wrap(torch.nn.Module, "__init__", self._new_module)

    def _stands_aside(self) -> bool:
        return bool(self._torch.compiler.is_compiling()) or not self._probe.is_on

    def _new_module(self, stock: Stock, module: Module, /, *args: Any, **kwargs: Any) -> None:
        stock(module, *args, **kwargs)
        if not self._stands_aside():
            self._probe.names.register(module)

    def _call(self, stock: Stock, module: Module, /, *args: Any, **kwargs: Any) -> Any:
        if self._stands_aside():
            return stock(module, *args, **kwargs)
        return self._probe.call(self._call_inside, module, *args, **kwargs)

    def _call_inside(self, module: Module, /, *args: Any, **kwargs: Any) -> Any:
        """Where the inner calls are not wanted, take the hook out: it costs nothing then, and no compiler meets it."""
        base = self._torch.nn.Module
        hooked = base._call_impl
        if hooked is self._stock_call or (self._probe.sees_inner_calls and "_orig_mod" not in module._modules):
            return self._stock_call(module, *args, **kwargs)
        base._call_impl = self._stock_call
        try:
            return self._stock_call(module, *args, **kwargs)
        finally:
            base._call_impl = hooked

    def _backward(self, stock: Stock, tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> Any:
        if self._stands_aside():
            return stock(tensors, grad_tensors, *args, **kwargs)
        return self._probe.backward(
            lambda: stock(tensors, grad_tensors, *args, **kwargs), tensors, grad_tensors, self._gradients_to_keep
        )

    def _gradients_to_keep(self) -> list[Trained]:
        """The gradients right after the backward pass are needed only where the trainer may clip by hand."""
        if self._has_known_clip or self._probe.takes_fingerprints:
            return []
        return [one for optimizer in list(self._probe.optimizers) for one in self._trained(optimizer)]

    def _trained(self, optimizer: Any) -> list[Trained]:
        return self._framework.trained(one for group in optimizer.param_groups for one in group["params"])

    def _add_param_group(self, stock: Stock, optimizer: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._probe.attempt(lambda: self._probe.optimizers.add(optimizer))
        return stock(optimizer, *args, **kwargs)

    def _zero_grad(self, stock: Stock, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not self._stands_aside() and self._probe.attempt(lambda: self._drops_all_gradients(owner)):
            self._probe.gradients_dropped()
        return stock(owner, *args, **kwargs)

    def _drops_all_gradients(self, owner: Any) -> bool:
        if isinstance(owner, self._torch.nn.Module):
            dropped = {one.key for one in self._framework.trained(owner.parameters())}
        else:
            dropped = {one.key for one in self._trained(owner)}
        trained = [one for optimizer in list(self._probe.optimizers) for one in self._trained(optimizer)]
        return all(one.key in dropped for one in trained if one.gradient is not None)

    def _clip(self, stock: Stock, parameters: Any, *args: Any, **kwargs: Any) -> Any:
        if self._stands_aside():
            return stock(parameters, *args, **kwargs)
        parameters = [parameters] if isinstance(parameters, self._torch.Tensor) else list(parameters)
        self._has_known_clip = True
        scale = 1.0 if self._unscaled else self._probe.loss_scale or 1.0
        self._probe.before_clip(lambda: self._framework.trained(parameters), scale)
        return stock(parameters, *args, **kwargs)

    def _before_step(self, optimizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Lightning passes a closure, in which the forward pass, the backward pass and the clip have yet to come."""
        if self._stands_aside():
            return None
        self._running.append(optimizer)
        closure = args[1] if len(args) > 1 else kwargs.get("closure")
        if len(self._running) > 1:
            return None
        if not callable(closure):
            self._probe.attempt(lambda: self._before_update(optimizer))
            return None
        self._closure_calls = 0

        def watched_closure() -> Any:
            loss = closure()
            self._closure_calls += 1
            self._probe.attempt(lambda: self._before_update(optimizer))
            return loss

        if len(args) > 1:
            return (args[0], watched_closure, *args[2:]), kwargs
        return args, kwargs | {"closure": watched_closure}

    def _before_update(self, optimizer: Any) -> None:
        if self._closure_calls > 1:
            raise UnsupportedError(f"{type(optimizer).__name__} took the loss several times for one step")
        trained = self._trained(optimizer)
        if any(hasattr(one.weight, "placements") for one in trained) and "FSDP2" not in self._probe.parallel:
            self._probe.parallel.add("DTensor")
        # A fused optimizer is handed the scale, and unscales the gradients itself.
        scale = 1.0 if id(optimizer) in self._unscaled else self._probe.loss_scale or 1.0
        rate = optimizer.param_groups[0].get("lr")
        self._probe.before_update(trained, scale, None if rate is None else float(rate))

    def _after_step(self, optimizer: Any, *_: Any) -> None:
        if self._stands_aside():
            return
        self._running.pop()
        if not self._running:
            self._probe.attempt(lambda: self._after_update(optimizer))

    def _after_update(self, optimizer: Any) -> None:
        trained, moments = self._trained(optimizer), {}
        for one in trained:
            state = optimizer.state.get(one.weight, {})
            moments[one.key] = state.get("exp_avg", state.get("momentum_buffer")), state.get("exp_avg_sq")
        self._updates += 1
        self._closure_calls = 0
        self._unscaled.discard(id(optimizer))
        self._probe.after_update(optimizer, trained, moments)

    def _scale(self, stock: Stock, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        scaled = stock(scaler, *args, **kwargs)
        if not self._stands_aside() and scaler.is_enabled():
            self._probe.loss_scale = self._probe.attempt(scaler.get_scale)
        return scaled

    def _unscale(self, stock: Stock, scaler: Any, optimizer: Any) -> Any:
        self._unscaled.add(id(_innermost(optimizer)))
        return stock(scaler, optimizer)

    def _scaled_step(self, stock: Stock, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """After an overflow the scaler skips the optimizer. The trainer counts that as a step, and so do we."""
        updates = self._updates
        result = stock(scaler, optimizer, *args, **kwargs)
        if updates == self._updates and not self._stands_aside():
            self._probe.attempt(lambda: self._before_update(_innermost(optimizer)))
            self._probe.attempt(lambda: self._after_update(_innermost(optimizer)))
        return result

    def _pipe(self, stages: Any) -> None:
        def new_stage(stock: Stock, *args: Any, **kwargs: Any) -> None:
            self._framework.is_pipelined = True
            self._probe.parallel.add("PipelineStage")
            stock(*args, **kwargs)

        def scale_grads(stock: Stock, stage: Any, grad_scale_factor: int) -> None:
            self._probe.late_divisor = grad_scale_factor
            stock(stage, grad_scale_factor)
            self._probe.backward(lambda: None, [], None, self._gradients_to_keep)

        wrap(stages._PipelineStageBase, "__init__", new_stage)
        # Before the first step, each stage runs once to learn the shapes.
        for name in "_prepare_forward_infra", "_forward_metadata_inference":
            if hasattr(stages.PipelineStage, name):
                wrap(stages.PipelineStage, name, self._probe.unwatched)
        if hasattr(stages._PipelineStageBase, "scale_grads"):
            wrap(stages._PipelineStageBase, "scale_grads", scale_grads)


def _innermost(optimizer: Any) -> Any:
    """Accelerate hands the scaler its own wrapper."""
    return getattr(optimizer, "optimizer", optimizer)
