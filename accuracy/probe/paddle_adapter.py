"""The probe in Paddle 3. A static graph gives only the fingerprints of its parameters and moments."""

import importlib
import pickle
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .patching import wrap
from .recorder import Framework, Module, Orders, Tensor, Trained, UnsupportedError
from .steps import Probe

# A build from the development branch calls itself 0.0.0.
KNOWN_VERSIONS = ("3.", "0.0.0")
FLEET = "paddle.distributed.fleet"
Stock = Callable[..., Any]


def attach(paddle: Any, orders: Orders) -> None:
    if not paddle.__version__.startswith(KNOWN_VERSIONS):
        raise UnsupportedError("it knows Paddle 3")
    framework = Paddle(paddle)
    probe = Probe(framework, orders)
    _DynamicHooks(framework, probe).install()
    if probe.takes_fingerprints:
        wrap(paddle.static.Executor, "run", _StaticHook(paddle, probe).run)
    probe.is_on = True


class Paddle(Framework):
    def __init__(self, paddle: Any) -> None:
        super().__init__(paddle)
        # The parameters that several pipeline stages hold, each with the name of its layer.
        self.shared: dict[str, str] = {}

    def place(self) -> tuple[int, int]:
        return int(self.library.distributed.get_rank()), int(self.library.distributed.get_world_size())

    def device_name(self, tensor: Tensor) -> str:
        if tensor.place.is_gpu_place():
            return str(self.library.device.cuda.get_device_name(tensor.place.gpu_device_id()))
        return "cpu" if tensor.place.is_cpu_place() else str(self.library.device.get_device()).partition(":")[0]

    @contextmanager
    def aside(self) -> Iterator[None]:
        with self.library.no_grad():
            yield

    def local(self, tensor: Tensor) -> Tensor | None:
        if tensor is None or not tensor._is_initialized():
            return None
        if tensor.is_selected_rows():
            clip = self.library.nn.clip
            return clip.get_tensor_from_selected_rows(clip.merge_selected_rows(tensor))
        return tensor._local_value() if tensor.is_dist() else tensor

    def is_partial(self, tensor: Tensor) -> bool:
        return bool(tensor.is_dist()) and any(placement.is_partial() for placement in tensor.placements)

    def widen(self, tensor: Tensor) -> Tensor:
        return tensor.astype("float64")

    def cast(self, tensor: Tensor, dtype: Any) -> Tensor:
        return tensor if tensor.dtype == dtype else tensor.astype(dtype)

    def on_host(self, tensor: Tensor) -> Tensor:
        return tensor._copy_to(self.library.CPUPlace(), True)

    def beside(self, tensor: Tensor, other: Tensor) -> Tensor:
        return tensor if tensor.place._equals(other.place) else tensor._copy_to(other.place, True)

    def positions(self, count: int, like: Tensor) -> Tensor:
        return self.beside(self.library.arange(count, dtype="float64"), like)

    def numbers(self, values: Sequence[Any], like: Tensor) -> Tensor:
        return self.library.to_tensor(values, "float64", like.place)

    def device(self, tensor: Tensor) -> str:
        return str(tensor.place)

    def children(self, module: Module) -> Mapping[str, Module]:
        return dict(vars(module).get("_sub_layers", {}))

    def buffers(self, module: Module) -> Mapping[str, Tensor]:
        caches = vars(module).get("_non_persistable_buffer_names_set", ())
        return {name: buffer for name, buffer in vars(module).get("_buffers", {}).items() if name not in caches}

    def random_state(self) -> bytes:
        return pickle.dumps(self.library.get_rng_state())

    def is_capturing(self) -> bool:
        ask = getattr(self.library.base.core, "is_cuda_graph_capturing", None)
        return bool(ask and ask())

    def parameter(self, parameter: Tensor) -> Trained:
        """Between steps, sharding stage 3 keeps of a parameter only a flat slice, which it calls slice@NAME."""
        held = getattr(parameter, "fw_storage", None)
        weight = held if isinstance(held, self.library.Tensor) else parameter
        # A flat slice, and a static graph's variable, may keep a gradient that is not this step's.
        is_plain = weight is parameter and hasattr(parameter, "_grad_ivar") and not parameter.name.startswith("slice@")
        gradient = getattr(parameter, "main_grad", None) if is_plain else None
        if is_plain and gradient is None and not parameter.stop_gradient:
            gradient = parameter._grad_ivar()
        return Trained(
            parameter.name.removeprefix("slice@"), weight, gradient, shared_name=self.shared.get(parameter.name)
        )

    def held_by(self, optimizer: Any) -> list[Trained]:
        groups = [group["params"] if isinstance(group, dict) else [group] for group in optimizer._param_groups or ()]
        return [self.parameter(parameter) for group in groups for parameter in group if not parameter.stop_gradient]

    def needs_gradient(self, tensor: Tensor) -> bool:
        return not tensor.stop_gradient

    def gradients_on(self) -> bool:
        return bool(self.library.in_dynamic_mode() and self.library.is_grad_enabled())

    def view(self, tensor: Tensor) -> Tensor:
        """A `reshape` to the same shape would return the tensor itself."""
        return tensor.clone() if tensor.is_dist() else tensor.unsqueeze(0).squeeze(0)


class _DynamicHooks:
    def __init__(self, framework: Paddle, probe: Probe) -> None:
        self._paddle, self._framework, self._probe = framework.library, framework, probe
        self._fleet = importlib.import_module(FLEET).fleet
        # An optimizer updates its parameter groups one after another.
        self._groups_done = 0
        # A group's gradients before an optimizer such as Adam or Momentum adds the L2 decay to them.
        self._undecayed: Any = None

    def install(self) -> None:
        paddle = self._paddle
        hybrid = importlib.import_module(f"{FLEET}.meta_optimizers.dygraph_optimizer.hybrid_parallel_optimizer")
        pipeline = importlib.import_module(f"{FLEET}.meta_parallel.pipeline_parallel")
        wrap(paddle.nn.Layer, "__call__", self._probe.call)
        wrap(paddle.Tensor, "backward", self._tensor_backward)
        wrap(paddle.autograd, "backward", self._backward)
        wrap(paddle.amp.AmpScaler, "scale", self._scale)
        wrap(paddle.amp.AmpScaler, "_update", self._rescale)
        wrap(paddle.nn.clip.ClipGradBase, "__call__", self._clip)
        wrap(hybrid.HybridParallelClipGrad, "__call__", self._clip)
        wrap(paddle.nn.utils, "clip_grad_norm_", self._clip_by_function)
        wrap(paddle.nn.utils, "clip_grad_value_", self._clip_by_function)
        wrap(paddle.optimizer.Optimizer, "__init__", self._new_optimizer)
        wrap(paddle.optimizer.AdamW, "__init__", self._new_optimizer)  # It does not call its base class.
        wrap(paddle.optimizer.Optimizer, "clear_grad", self._clear_grad)
        wrap(paddle.optimizer.Optimizer, "_apply_optimize", self._apply_optimize)
        wrap(paddle.optimizer.Optimizer, "_create_optimization_pass", self._update)
        wrap(pipeline.PipelineParallel, "_backward_step", self._pipeline_backward)
        wrap(paddle.optimizer.Optimizer, "append_regularization_ops", self._decay)
        wrap(paddle.nn.Layer, "__init__", self._new_layer)
        wrap(paddle.nn.Layer, "__setstate__", self._new_layer)  # This is how `deepcopy` makes a layer.
        wrap(paddle, "save", self._save)

    def _save(self, stock: Stock, obj: Any, *args: Any, **kwargs: Any) -> Any:
        if self._is_watching():
            self._probe.saving(obj)
        return stock(obj, *args, **kwargs)

    def _is_watching(self) -> bool:
        return bool(self._paddle.in_dynamic_mode()) and self._probe.is_on

    def _new_layer(self, stock: Stock, layer: Module, /, *args: Any, **kwargs: Any) -> None:
        stock(layer, *args, **kwargs)
        self._probe.names.register(layer)

    def _new_optimizer(self, stock: Stock, optimizer: Any, /, *args: Any, **kwargs: Any) -> None:
        stock(optimizer, *args, **kwargs)
        self._probe.attempt(lambda: self._probe.optimizers.setdefault(optimizer, self._framework.held_by))

    def _tensor_backward(self, stock: Stock, tensor: Tensor, grad_tensor: Any = None, *args: Any, **kwargs: Any) -> Any:
        return self._backward(stock, tensor, grad_tensor, *args, **kwargs)

    def _backward(self, stock: Stock, tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not self._is_watching():
            return stock(tensors, grad_tensors, *args, **kwargs)
        return self._probe.backward(lambda: stock(tensors, grad_tensors, *args, **kwargs), tensors, grad_tensors, list)

    def _pipeline_backward(self, stock: Stock, pipeline: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._probe.attempt(lambda: self._describe_pipeline(pipeline))
        return stock(pipeline, *args, **kwargs)

    def _describe_pipeline(self, pipeline: Any) -> None:
        self._probe.late_divisor = pipeline.accumulate_steps if pipeline._delay_scale_loss else 1
        for name, shared in pipeline._layers.shared_comm.items():
            for attribute in shared["weight_attr"]:
                self._framework.shared[getattr(shared["layer"], attribute).name] = f"{name}.{attribute}"

    def _scale(self, stock: Stock, scaler: Any, /, *args: Any, **kwargs: Any) -> Any:
        scaled = stock(scaler, *args, **kwargs)
        if self._is_watching() and scaler._enable:
            self._probe.loss_scale = self._probe.attempt(scaler._scale.clone)
        return scaled

    def _rescale(self, stock: Stock, scaler: Any) -> None:
        stock(scaler)
        if self._is_watching() and scaler._enable:
            self._probe.next_scale = self._probe.attempt(scaler._scale.clone)

    def _clear_grad(self, stock: Stock, optimizer: Any, /, *args: Any, **kwargs: Any) -> Any:
        if len(self._probe.optimizers) == 1:
            self._probe.gradients_dropped()
        return stock(optimizer, *args, **kwargs)

    def _clip(self, stock: Stock, clip: Any, params_grads: Any) -> Any:
        if self._is_watching():
            self._probe.before_clip(lambda: self._trained(params_grads))
        return stock(clip, params_grads)

    def _clip_by_function(self, stock: Stock, parameters: Any, *args: Any, **kwargs: Any) -> Any:
        parameters = [parameters] if isinstance(parameters, self._paddle.Tensor) else list(parameters)
        if self._is_watching():
            self._probe.before_clip(lambda: self._trained([(own, own._grad_ivar()) for own in parameters]))
        return stock(parameters, *args, **kwargs)

    def _apply_optimize(
        self,
        stock: Stock,
        optimizer: Any,
        loss: Any,
        startup_program: Any,
        params_grads: Any,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """This clips and then updates. Sharding stages 2 and 3 have a clip that `_clip` does not see."""
        if self._is_watching():
            self._probe.before_clip(lambda: self._trained(params_grads))
        return stock(optimizer, loss, startup_program, params_grads, *args, **kwargs)

    def _decay(self, stock: Stock, optimizer: Any, parameters_and_grads: Any, *args: Any, **kwargs: Any) -> Any:
        self._undecayed = parameters_and_grads if self._is_watching() else None
        return stock(optimizer, parameters_and_grads, *args, **kwargs)

    def _update(self, stock: Stock, optimizer: Any, parameters_and_grads: Any, *args: Any, **kwargs: Any) -> Any:
        pairs, self._undecayed = self._undecayed or parameters_and_grads, None
        if not self._is_watching():
            return stock(optimizer, parameters_and_grads, *args, **kwargs)
        trained = self._probe.attempt(lambda: self._before_update(optimizer, pairs)) or []
        result = stock(optimizer, parameters_and_grads, *args, **kwargs)
        self._probe.attempt(lambda: self._after_update(optimizer, trained))
        return result

    def _before_update(self, optimizer: Any, pairs: Any) -> list[Trained]:
        first_group = (optimizer._param_groups or [None])[0]
        factor = first_group.get("learning_rate", 1.0) if isinstance(first_group, dict) else 1.0
        rate = float(optimizer.get_lr())
        masters = getattr(optimizer, "_master_weights", {})
        trained = [
            replace(held, learning_rate=rate * _rate_factor(held.weight), has_master=held.weight.name in masters)
            for held in self._trained(pairs)
        ]
        self._probe.parallel.update(self._hybrid_axes())
        self._probe.before_update(optimizer, trained, 1.0, rate * factor)
        return trained

    def _after_update(self, optimizer: Any, trained: Sequence[Trained]) -> None:
        self._probe.after_update(trained, {held.key: _moments(optimizer, held.weight.name) for held in trained})
        groups = optimizer._param_groups or [None]
        self._groups_done += 1
        if not isinstance(groups[0], dict) or self._groups_done >= len(groups):
            self._groups_done = 0
            self._probe.optimizer_done(optimizer)

    def _trained(self, pairs: Any) -> list[Trained]:
        pairs = pairs["params"] if isinstance(pairs, dict) else pairs
        axes = self._hybrid_axes()
        is_spread = bool(axes.keys() & {"pp", "sharding"})
        is_spread |= any("GroupSharded" in name for name in self._probe.parallel)
        # Parts that begin alike, as zeros do, must not be taken for copies.
        split_part = f"mp {self._fleet._hcg.get_model_parallel_rank()}" if "mp" in axes else ""
        return [
            Trained(
                parameter.name.removeprefix("slice@"),
                parameter,
                gradient,
                self._group(parameter, is_spread),
                split_part if getattr(parameter, "is_distributed", False) else "",
                shared_name=self._framework.shared.get(parameter.name),
            )
            for parameter, gradient in pairs
            if gradient is not None
        ]

    def _group(self, parameter: Tensor, is_spread: bool) -> str:
        """With `is_spread`, the ranks hold different parameters."""
        if parameter.is_dist():
            return f"{parameter.placements} on {parameter.process_mesh.shape}"
        marks = {
            "spread": is_spread,
            "split": getattr(parameter, "is_distributed", False),
            "expert": getattr(parameter, "no_sync", False) and getattr(parameter, "expert", False),
            "slice": parameter.name.startswith("slice@"),
            f"shared {self._framework.shared.get(parameter.name)}": parameter.name in self._framework.shared,
        }
        return ", ".join(name for name, applies in marks.items() if applies) or "whole"

    def _hybrid_axes(self) -> dict[str, int]:
        groups = getattr(self._fleet, "_hcg", None)
        if groups is None:
            return {}
        sizes = {
            "dp": groups.get_data_parallel_world_size(),
            "mp": groups.get_model_parallel_world_size(),
            "pp": groups.get_pipe_parallel_world_size(),
            "sharding": groups.get_sharding_parallel_world_size(),
        }
        return {name: size for name, size in sizes.items() if size > 1}


def _rate_factor(parameter: Tensor) -> float:
    """A parameter's group, or its ParamAttr, multiplies the optimizer's learning rate by this."""
    factor = (getattr(parameter, "optimize_attr", None) or {}).get("learning_rate", 1.0)
    return factor if isinstance(factor, (int, float)) else 1.0


def _moments(optimizer: Any, variable: str) -> list[Tensor | None]:
    """The moments of a 16-bit parameter are filed under its float32 master."""
    if (master := getattr(optimizer, "_master_weights", {}).get(variable)) is not None:
        variable = master.name
    kept = optimizer._accumulators
    return [kept.get("moment1", kept.get("velocity", {})).get(variable), kept.get("moment2", {}).get(variable)]


class _StaticHook:
    """A run of the executor that is fed, and that advances Adam, is a step. Its tensors are copied from the scope."""

    def __init__(self, paddle: Any, probe: Probe) -> None:
        self._paddle, self._probe = paddle, probe

    def run(self, stock: Stock, executor: Any, program: Any = None, feed: Any = None, *args: Any, **kwargs: Any) -> Any:
        before = self._probe.attempt(self._read_state) if feed else None
        result = stock(executor, program, feed, *args, **kwargs)
        if before:
            self._probe.attempt(lambda: self._report_step(before))
        return result

    def _read_state(self) -> dict[str, list[Any]]:
        """Return the weight, both moments and the power of beta1 for each parameter that this rank updates."""
        state = {}
        for name in self._paddle.static.global_scope().local_var_names():
            if found := re.fullmatch(r"(.+?)((?:_fp32_master_\d+)?)_moment1_(\d+)", name):
                variable, master, number = found.groups()
                kept = [f"{variable}{master}_{kind}_{number}" for kind in ("moment1", "moment2", "beta1_pow_acc")]
                values = [self._stored(stored) for stored in (variable + master, *kept)]
                if all(value is not None for value in values):
                    state[variable] = values
        return state

    def _stored(self, variable: str) -> Any:
        found = self._paddle.static.global_scope().find_var(variable)
        if not (found and found.get_tensor()._is_initialized()):
            return None
        return importlib.import_module("numpy").array(found.get_tensor())

    def _report_step(self, before: Mapping[str, Sequence[Any]]) -> None:
        after = self._read_state()
        if all((before[name][-1] == after[name][-1]).all() for name in before):
            return
        self._name_variables()
        for name in before:
            self._probe.names.parameters.setdefault(name, name)
        with self._paddle.base.dygraph.guard():
            tensor = self._paddle.to_tensor
            self._probe.optimizers.clear()
            self._probe.begin_turn()
            old = [Trained(name, tensor(before[name][0]), None) for name in before]
            self._probe.before_update(self, old, 1.0, None)
            moments: dict[object, list[Tensor]] = {name: list(map(tensor, after[name][1:3])) for name in before}
            self._probe.after_update([Trained(name, tensor(after[name][0]), None) for name in before], moments)
            self._probe.optimizer_done(self)

    def _name_variables(self) -> None:
        """A variable is called linear_0.w_0 or the like. The layers that built the program have the better name."""
        names = self._probe.names
        for root in names.roots() if not names.parameters else ():
            for name, parameter in names.tree(root, "").parameters.items():
                names.parameters.setdefault(parameter.name, name)
