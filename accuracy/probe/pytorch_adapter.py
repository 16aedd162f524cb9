"""The probe in PyTorch 2."""

import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .deepspeed_adapter import ZeroHooks, moments_in
from .patching import after_import, wrap
from .recorder import Framework, Module, Orders, Tensor, Trained, UnsupportedError
from .steps import Probe

OLDEST, NEXT_MAJOR = (2, 4), (3, 0)
CLIPS = ("clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_")
SHARDED_SAVER = "torch.distributed.checkpoint.state_dict_saver"
CONTENT_NAMES = ("obj", "tensors", "state_dict")
Stock = Callable[..., Any]


def attach(torch: Any, orders: Orders) -> Probe:
    if not OLDEST <= tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < NEXT_MAJOR:
        raise UnsupportedError("it knows 2.4 and the later releases of 2")
    framework = PyTorch(torch)
    probe = Probe(framework, orders)
    _Hooks(framework, probe).install()
    probe.is_on = True
    return probe


class PyTorch(Framework):
    def __init__(self, torch: Any) -> None:
        super().__init__(torch)
        self._without_modes = importlib.import_module("torch.utils._python_dispatch")._disable_current_modes
        self._place: tuple[int, int] | None = None
        # The numbers of this rank's stages in a pipeline.
        self.stages: list[int] = []

    def place(self) -> tuple[int, int]:
        """It is remembered, because the last step may be written after the process group is gone."""
        distributed = self.library.distributed
        if distributed.is_available() and distributed.is_initialized():
            self._place = distributed.get_rank(), distributed.get_world_size()
        return self._place or (int(os.environ.get("RANK") or 0), int(os.environ.get("WORLD_SIZE") or 1))

    def device_name(self, tensor: Tensor) -> str:
        kind = tensor.device.type
        ask = getattr(getattr(self.library, kind, None), "get_device_name", None)
        return str(kind if kind == "cpu" or ask is None else ask(tensor.device))

    @contextmanager
    def aside(self) -> Iterator[None]:
        # Selective checkpointing is a dispatch mode that counts operators, and must not count ours.
        # And an autocast that is still on would take the sums in float32 down to 16 bits.
        with self.library.no_grad(), self._without_modes(), self.library._C._DisableAutocast():
            yield

    def local(self, tensor: Tensor) -> Tensor | None:
        if tensor is None:
            return None
        tensor = getattr(tensor, "_local_tensor", tensor)
        if hasattr(tensor, "trigger_wait"):
            tensor = tensor.trigger_wait()
        if tensor.is_meta or tensor.is_nested or self.library.nn.parameter.is_lazy(tensor):
            return None
        if tensor.layout != self.library.strided:
            return tensor.detach().to_dense()
        if type(tensor).__torch_dispatch__ is not self.library.Tensor.__torch_dispatch__:
            # A class such as torchao's float8 weights wraps the data, and may know few operations.
            inner = getattr(tensor, "_tensor", None)
            return self.local(inner) if isinstance(inner, self.library.Tensor) else None
        # FSDP frees the memory of a gathered parameter and keeps its shape. To read it is a segmentation fault.
        is_freed = tensor.numel() and not tensor.untyped_storage().nbytes()
        return None if is_freed else tensor.detach()

    def is_partial(self, tensor: Tensor) -> bool:
        return any(placement.is_partial() for placement in getattr(tensor, "placements", ()))

    def widen(self, tensor: Tensor) -> Tensor:
        if tensor.is_complex():
            raise UnsupportedError("it met a complex tensor, and knows only real ones")
        # Apple's GPUs have no float64.
        return self.cast(tensor.cpu() if tensor.is_mps else tensor, self.library.float64)

    def cast(self, tensor: Tensor, dtype: Any) -> Tensor:
        return tensor if tensor.dtype == dtype else tensor.to(dtype)

    def for_rough_sums(self, tensor: Tensor) -> Tensor:
        return tensor if tensor.dtype == self.library.float64 else self.cast(tensor, self.library.float32)

    def on_host(self, tensor: Tensor) -> Tensor:
        return tensor.to("cpu", copy=True)

    def beside(self, tensor: Tensor, other: Tensor) -> Tensor:
        return tensor if tensor.device == other.device else tensor.to(other.device)

    def positions(self, count: int, like: Tensor) -> Tensor:
        return self.library.arange(count, dtype=self.library.float64, device=like.device)

    def numbers(self, values: Sequence[Any], like: Tensor) -> Tensor:
        return self.library.tensor(values, dtype=self.library.float64, device=like.device)

    def device(self, tensor: Tensor) -> str:
        return str(tensor.device)

    def children(self, module: Module) -> Mapping[str, Module]:
        return dict(vars(module).get("_modules", {}))

    def buffers(self, module: Module) -> Mapping[str, Tensor]:
        caches = vars(module).get("_non_persistent_buffers_set", ())
        return {name: buffer for name, buffer in vars(module).get("_buffers", {}).items() if name not in caches}

    def parameter(self, parameter: Tensor, learning_rate: Any = None) -> Trained:
        # Under ZeRO 3 a module's parameter is empty, except while it is used.
        weight = None if hasattr(parameter, "ds_tensor") else parameter
        gradient = parameter.grad if parameter.is_leaf else None
        return Trained(id(parameter), weight, gradient, *self._group_and_part(parameter), learning_rate)

    def trained(self, parameters: Iterable[Tensor], learning_rate: Any = None) -> list[Trained]:
        return [self.parameter(parameter, learning_rate) for parameter in parameters if parameter.requires_grad]

    def held_by(self, optimizer: Any) -> list[Trained]:
        groups = optimizer.param_groups
        return [parameter for group in groups for parameter in self.trained(group["params"], group.get("lr"))]

    def random_state(self) -> bytes:
        generator = self.library.cuda if self.library.cuda.is_initialized() else self.library
        return bytes(generator.get_rng_state().tolist())

    def is_capturing(self) -> bool:
        return bool(self.library.cuda.is_initialized() and self.library.cuda.is_current_stream_capturing())

    def needs_gradient(self, tensor: Tensor) -> bool:
        return bool(tensor.requires_grad)

    def gradients_on(self) -> bool:
        return bool(self.library.is_grad_enabled())

    def view(self, tensor: Tensor) -> Tensor:
        return self.library.ops.aten.alias(tensor)

    def is_coarse(self, tensor: Tensor, is_weight: bool = False) -> bool:
        is_convolution = is_weight and len(tensor.shape) > 2
        return super().is_coarse(tensor) or (tensor.is_cuda and self._uses_tf32(is_convolution))

    def _uses_tf32(self, is_convolution: bool) -> bool:
        """PyTorch 2.9 brought `fp32_precision`. Once a trainer has set that, the older questions raise an error."""
        matmul, cudnn = self.library.backends.cuda.matmul, self.library.backends.cudnn
        if hasattr(self.library.backends, "fp32_precision"):
            return bool(matmul.fp32_precision == "tf32" or (is_convolution and cudnn.conv.fp32_precision == "tf32"))
        return bool(matmul.allow_tf32 or (is_convolution and cudnn.allow_tf32))

    def _group_and_part(self, parameter: Tensor) -> tuple[str, str]:
        stage = f"stages {self.stages}" if self.stages else ""
        if hasattr(parameter, "placements"):
            mesh = parameter.device_mesh
            axes = ["copy" if placement.is_replicate() else "split" for placement in parameter.placements]
            place = [index for index, axis in zip(mesh.get_coordinate() or (), axes, strict=False) if axis == "split"]
            return f"{'x'.join(axes)} on {mesh.mesh_dim_names} {tuple(mesh.shape)}", f"{stage}{place}"
        if hasattr(parameter, "_fsdp_flattened"):
            return "flattened by FSDP", stage
        return "stage" if self.stages else "whole", stage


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
        self._scaler_classes: set[type] = set()
        self._zero = ZeroHooks(probe)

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
        wrap(torch.amp.GradScaler, "__init__", self._new_scaler)
        wrap(torch.nn.Module, "__init__", self._new_module)
        wrap(torch.nn.Module, "__setstate__", self._new_module)  # This is how `deepcopy` makes a module.
        wrap(torch, "save", self._save)
        self._once_imported("safetensors.torch", lambda module: wrap(module, "save_file", self._save))
        self._once_imported(SHARDED_SAVER, lambda module: wrap(module, "_save_state_dict", self._save))
        self._once_imported("torch.distributed.pipelining.stage", self._pipe)
        self._once_imported("deepspeed.runtime.engine", self._zero.install)

    def _once_imported(self, name: str, hook: Callable[[Any], None]) -> None:
        after_import(name, lambda module: self._probe.attempt(lambda: hook(module)))

    def _save(self, stock: Stock, *args: Any, **kwargs: Any) -> Any:
        """Each function that saves takes the content first, under a name of its own."""
        self._probe.saving(next(iter(args or [kwargs[name] for name in CONTENT_NAMES if name in kwargs]), None))
        return stock(*args, **kwargs)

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
        return [] if self._has_known_clip or self._probe.takes_fingerprints else self._probe.held()

    def _add_param_group(self, stock: Stock, optimizer: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._probe.attempt(lambda: self._probe.optimizers.setdefault(optimizer, self._framework.held_by))
        return stock(optimizer, *args, **kwargs)

    def _zero_grad(self, stock: Stock, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_watched = not self._stands_aside() and not self._zero.is_stepping
        if is_watched and self._probe.attempt(lambda: self._drops_all_gradients(owner)):
            self._probe.gradients_dropped()
        return stock(owner, *args, **kwargs)

    def _drops_all_gradients(self, owner: Any) -> bool:
        is_module = isinstance(owner, self._torch.nn.Module)
        dropped = self._framework.trained(owner.parameters()) if is_module else self._framework.held_by(owner)
        keys = {parameter.key for parameter in dropped}
        return all(parameter.key in keys for parameter in self._probe.held() if parameter.gradient is not None)

    def _clip(self, stock: Stock, parameters: Any, *args: Any, **kwargs: Any) -> Any:
        if self._stands_aside():
            return stock(parameters, *args, **kwargs)
        parameters = [parameters] if isinstance(parameters, self._torch.Tensor) else list(parameters)
        self._has_known_clip = True
        scale = 1.0 if self._unscaled else self._probe.scale
        self._probe.before_clip(lambda: self._framework.trained(parameters), scale)
        return stock(parameters, *args, **kwargs)

    def _before_step(self, optimizer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Lightning passes a closure, in which the forward pass, the backward pass and the clip have yet to come."""
        if self._stands_aside() or self._zero.is_stepping:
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
        trained = self._framework.held_by(optimizer)
        if "lr" not in optimizer.param_groups[0]:
            # A container, such as torchtitan's, leaves the rates to the optimizers that it runs.
            inner = [
                held
                for other in list(self._probe.optimizers)
                if other is not optimizer
                for held in self._framework.held_by(other)
            ]
            keys = {held.key for held in trained}
            trained = [held for held in inner if held.key in keys] or trained
        if any(hasattr(held.weight, "placements") for held in trained) and "FSDP2" not in self._probe.parallel:
            self._probe.parallel.add("DTensor")
        # A fused optimizer is handed the scale, and unscales the gradients itself.
        scale = 1.0 if id(optimizer) in self._unscaled else self._probe.scale
        rate = optimizer.param_groups[0].get("lr", trained[0].learning_rate if trained else None)
        self._probe.before_update(optimizer, trained, scale, rate)

    def _after_step(self, optimizer: Any, *_: Any) -> None:
        if self._stands_aside() or self._zero.is_stepping:
            return
        self._running.pop()
        if not self._running:
            self._probe.attempt(lambda: self._after_update(optimizer))

    def _after_update(self, optimizer: Any) -> None:
        trained = self._framework.held_by(optimizer)
        # The state may be kept by an optimizer that this one runs.
        owners = [*self._probe.optimizers, optimizer] if self._probe.takes_fingerprints else []
        states = {id(weight): state for owner in owners for weight, state in getattr(owner, "state", {}).items()}
        self._updates += 1
        self._closure_calls = 0
        self._unscaled.discard(id(optimizer))
        self._probe.after_update(trained, {key: moments_in(state) for key, state in states.items()})
        self._probe.optimizer_done(optimizer)

    def _new_scaler(self, stock: Stock, scaler: Any, /, *args: Any, **kwargs: Any) -> None:
        """A subclass, such as FSDP's ShardedGradScaler, may replace a method without calling that of its base."""
        stock(scaler, *args, **kwargs)
        hooks = {"scale": self._scale, "unscale_": self._unscale, "step": self._scaled_step, "update": self._rescale}
        for kind in set(type(scaler).__mro__) - self._scaler_classes:
            self._scaler_classes.add(kind)
            for name in hooks.keys() & vars(kind).keys():
                wrap(kind, name, hooks[name])

    def _scale(self, stock: Stock, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        scaled = stock(scaler, *args, **kwargs)
        if not self._stands_aside():
            self._probe.loss_scale = self._probe.attempt(lambda: _scale_of(scaler))
        return scaled

    def _rescale(self, stock: Stock, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = stock(scaler, *args, **kwargs)
        if not self._stands_aside():
            self._probe.next_scale = self._probe.attempt(lambda: _scale_of(scaler))
        return result

    def _unscale(self, stock: Stock, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        self._unscaled.add(id(_innermost(optimizer)))
        return stock(scaler, optimizer, *args, **kwargs)

    def _scaled_step(self, stock: Stock, scaler: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """After an overflow the scaler skips the optimizer. The trainer counts that as a step, and so do we."""
        updates = self._updates
        result = stock(scaler, optimizer, *args, **kwargs)
        if updates == self._updates and not self._stands_aside() and not self._zero.is_stepping:
            self._probe.attempt(lambda: self._before_update(_innermost(optimizer)))
            self._probe.attempt(lambda: self._after_update(_innermost(optimizer)))
        return result

    def _pipe(self, stages: Any) -> None:
        def new_stage(stock: Stock, stage: Any, /, *args: Any, **kwargs: Any) -> None:
            stock(stage, *args, **kwargs)
            self._probe.parallel.add("PipelineStage")
            self._probe.attempt(lambda: self._framework.stages.append(stage.stage_index))

        def scale_grads(stock: Stock, stage: Any, grad_scale_factor: int) -> None:
            self._probe.late_divisor = grad_scale_factor
            stock(stage, grad_scale_factor)
            self._probe.gradients_ready(self._gradients_to_keep)

        wrap(stages._PipelineStageBase, "__init__", new_stage)
        # Before the first step, each stage runs once to learn the shapes.
        for name in "_prepare_forward_infra", "_forward_metadata_inference":
            if hasattr(stages.PipelineStage, name):
                wrap(stages.PipelineStage, name, self._probe.unwatched)
        if hasattr(stages._PipelineStageBase, "scale_grads"):
            wrap(stages._PipelineStageBase, "scale_grads", scale_grads)


def _scale_of(scaler: Any) -> Tensor | None:
    """The scaler's own `get_scale` would wait for the GPU."""
    return scaler._scale.clone() if scaler.is_enabled() and scaler._scale is not None else None


def _innermost(optimizer: Any) -> Any:
    """Accelerate hands the scaler its own wrapper."""
    return getattr(optimizer, "optimizer", optimizer)
