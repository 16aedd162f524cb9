"""Follow a trainer from step to step, and write each step's record. An adapter reports the events.

Nothing here may crash the trainer. After any error the probe writes the reason and stands aside.
"""

import atexit
import functools
import json
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import done_file, rank_file
from .arithmetic import Arithmetic
from .fingerprints import FingerprintRecorder
from .metrics import MetricsRecorder
from .names import Names
from .recorder import Framework, Module, Recorder, Tensor, Trained, UnsupportedError

# These keep gradients and weights in buffers of their own, and scale the loss unseen.
UNKNOWN_ENGINES = ("deepspeed", "megatron", "colossalai", "fairscale")
PARALLEL_WRAPPERS = ("Parallel", "FSDP", "GroupSharded")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def guarded(
    method: Callable[Concatenate["Probe", Arguments], Result],
) -> Callable[Concatenate["Probe", Arguments], Result | None]:
    """Make a method return None once the probe has given up, and give up if it fails."""

    @functools.wraps(method)
    def guarded_method(probe: "Probe", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result | None:
        if not probe.is_on:
            return None
        try:
            return method(probe, *args, **kwargs)
        except Exception as error:
            probe.give_up(str(error) if isinstance(error, UnsupportedError) else f"it failed with {error!r}")
            return None

    return guarded_method


class Probe:
    def __init__(self, framework: Framework, folder: Path, fingerprint_steps: set[int]) -> None:
        self.framework, self._folder, self._fingerprint_steps = framework, folder, fingerprint_steps
        self.names = Names(framework)
        # The adapter switches it on once every hook is in place.
        self.is_on = False
        self.optimizers: weakref.WeakSet[Any] = weakref.WeakSet()
        # The wrappers and schemes that spread the training over the ranks.
        self.parallel: set[str] = set()
        # What a loss scaler multiplies this step's loss by, if there is one.
        self.loss_scale: float | None = None
        # A pipeline takes the mean over its micro-batches by dividing the gradients afterwards.
        self.late_divisor = 1
        self.backward_depth = 0
        self._arithmetic = Arithmetic(framework)
        self._starting_checksums: dict[object, float] = {}
        self._step = 0
        self._recorder: Recorder | None = None
        self._step_is_open = False
        self._calls = threading.local()
        self._updated: set[int] = set()
        self._updated_last_step: set[int] = set()
        self._device: str | None = None
        self._has_described_launch = self._has_seen_backward = False
        self._has_seen_call = False
        # A first update with no call of a module may be a checkpoint's loader at work. What comes next decides.
        self._doubtful: dict[str, Any] | None = None
        atexit.register(self._write_doubtful_step)
        atexit.register(self._end_updated_step)

    @property
    def takes_fingerprints(self) -> bool:
        return bool(self._fingerprint_steps)

    @property
    def sees_inner_calls(self) -> bool:
        return self._recorder is not None and self._recorder.sees_inner_calls

    @guarded
    def attempt(self, action: Callable[[], Result]) -> Result:
        """Run an adapter's own code under the guard."""
        return action()

    def give_up(self, reason: str) -> None:
        self.is_on = False
        with suppress(Exception):
            self._write({"problem": f"at step {max(self._step, 1)} {reason}"})

    def call(self, stock: Callable[..., Any], module: Module, /, *args: Any, **kwargs: Any) -> Any:
        """Call a module. The outermost call decides whether it is watched, with all that it calls.

        Evaluation has gradients off. So has the inside of a recomputed block, which is no evaluation.
        """
        outer = getattr(self._calls, "watched", None)
        if outer is None:
            watched = bool(self._begin_outermost_call(module, (args, kwargs)))
        else:
            watched = outer and self.sees_inner_calls
        if watched:
            args, kwargs = self._enter(module, args, kwargs) or (args, kwargs)
        self._calls.watched = watched
        try:
            result = stock(module, *args, **kwargs)
        except BaseException:
            # PyTorch ends a recomputation early by raising.
            if watched:
                self._leave(None)
            raise
        finally:
            self._calls.watched = outer
        return (self._leave(result) or (result,))[0] if watched else result

    def unwatched(self, stock: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
        """Run a function whose calls of modules are no part of the training."""
        outer, self._calls.watched = getattr(self._calls, "watched", None), False
        try:
            return stock(*args, **kwargs)
        finally:
            self._calls.watched = outer

    def backward(
        self, run: Callable[[], Result], roots: Any, seeds: Any, trained: Callable[[], Sequence[Trained]]
    ) -> Result:
        """Run a backward pass from `roots`. One inside another belongs to a recomputation."""
        is_outermost = self.backward_depth == 0
        loss = self._begin_backward(roots, seeds) if is_outermost else None
        self.backward_depth += 1
        try:
            result = run()
        finally:
            self.backward_depth -= 1
        if is_outermost:
            self._end_backward(loss, trained)
        return result

    @guarded
    def gradients_dropped(self) -> None:
        if self._recorder and not self._updated:
            self._recorder.gradients_dropped()

    @guarded
    def before_clip(self, trained: Callable[[], Sequence[Trained]], scale: float = 1.0) -> None:
        if self._recorder:
            with self.framework.aside():
                self._recorder.before_clip(trained(), scale)

    @guarded
    def before_update(self, trained: Sequence[Trained], scale: float, learning_rate: float | None) -> None:
        if self.backward_depth:
            raise UnsupportedError("an optimizer ran inside the backward pass, so there is no step to report")
        if self._recorder:
            with self.framework.aside():
                if trained and not self._device:
                    self._device = self.framework.device_name(trained[0].weight)
                self._recorder.before_update(trained, scale, learning_rate)

    @guarded
    def after_update(
        self, optimizer: object, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]]
    ) -> None:
        """A step may have several optimizers, such as Muon and AdamW. If in doubt, it ends when the next begins."""
        if not self._step_is_open:
            return  # No pass led to this update. A checkpoint's loader makes one, so that the optimizer has its state.
        if self._recorder:
            with self.framework.aside():
                self._recorder.after_update(trained, moments)
        self._updated.add(id(optimizer))
        if self._updated >= set(map(id, self.optimizers)) or self._updated == self._updated_last_step:
            self._end_updated_step()

    @guarded
    def begin_step(self) -> None:
        if self._step_is_open:
            return
        self._write_doubtful_step()
        self._step = (self._step or self._steps_of_earlier_launches()) + 1
        self._step_is_open = True
        if not self._fingerprint_steps:
            self._recorder = MetricsRecorder(self.framework, self._arithmetic, self._starting_checksums)
        elif self._step in self._fingerprint_steps:
            self._recorder = FingerprintRecorder(self.framework, self._arithmetic, self.names, self.attempt)

    @guarded
    def _begin_outermost_call(self, module: Module, arguments: Any) -> bool:
        if not self.framework.gradients_on():
            return False
        if not any(map(self.framework.needs_gradient, module.parameters())):
            # A loss module is part of the step. A transform of the data, or a metric, is not.
            is_loss = any(map(self.framework.needs_gradient, self.framework.tensors_in(arguments)))
            return is_loss and self.sees_inner_calls
        kind = type(module)
        if (package := kind.__module__.partition(".")[0]) in UNKNOWN_ENGINES:
            raise UnsupportedError(f"it met {kind.__name__}, and it does not know how {package} keeps its gradients")
        if kind.__module__.startswith(self.framework.library.__name__ + "."):
            self.parallel.update(self._wrapper_names(kind))
        if not self.backward_depth:
            self._end_updated_step()
            if self._doubtful:
                self._doubtful, self._step = None, self._step - 1
                self._starting_checksums.clear()
            self._has_seen_call = True
            self.begin_step()
        return self._recorder is not None

    @staticmethod
    def _wrapper_names(kind: type) -> list[str]:
        """FSDP2 makes a class for each model, such as FSDPLlama."""
        if kind.__name__.startswith("FSDP"):
            return ["FSDP2"]
        return [kind.__name__] if any(word in kind.__name__ for word in PARALLEL_WRAPPERS) else []

    @guarded
    def _enter(self, module: Module, args: Any, kwargs: Any) -> tuple[Any, Any] | None:
        return self._recorder.enter(module, args, kwargs, self.backward_depth > 0) if self._recorder else None

    @guarded
    def _leave(self, result: Any) -> tuple[Any] | None:
        """The result is in a tuple, because a module may return None."""
        return (self._recorder.leave(result),) if self._recorder else None

    @guarded
    def _begin_backward(self, roots: Any, seeds: Any) -> float | None:
        """Return the unscaled loss. A pipeline's earlier stages start from activations, and have none."""
        self._end_updated_step()
        self.begin_step()
        if not self._has_seen_backward:
            self._has_seen_backward = True
            self._write({"backward": True})
        roots = self.framework.tensors_in(roots)
        seeds = list(seeds) if isinstance(seeds, (tuple, list)) else [seeds] * len(roots)
        with self.framework.aside():
            loss = self._arithmetic.loss(roots, seeds)
        return None if loss is None else loss / (self.loss_scale or 1.0)

    @guarded
    def _end_backward(self, loss: float | None, trained: Callable[[], Sequence[Trained]]) -> None:
        if self._recorder:
            with self.framework.aside():
                self._recorder.backward_done(loss, trained(), self.loss_scale or 1.0)

    @guarded
    def _end_updated_step(self) -> None:
        if not self._updated:
            return
        record: dict[str, Any] = {"step": self._step}
        if self._recorder:
            record |= self._recorder.finish() | {"loss_scale": self.loss_scale, "late_divisor": self.late_divisor}
        if self._has_seen_call or self._has_described_launch:
            self._write_step(record)
        else:
            self._doubtful = record
        self._updated_last_step, self._updated = self._updated, set()
        self._recorder, self._step_is_open, self.loss_scale = None, False, None

    @guarded
    def _write_doubtful_step(self) -> None:
        if record := self._doubtful:
            self._doubtful = None
            self._write_step(record)

    def _write_step(self, record: Mapping[str, Any]) -> None:
        if not self._has_described_launch:
            self._has_described_launch = True
            self._write({"launch": self._describe_launch()})
        self._write(record)
        if self._fingerprint_steps and self._step == max(self._fingerprint_steps):
            rank, ranks = self.framework.place()
            done_file(self._folder, rank).write_text(str(ranks), encoding="utf-8")

    def _describe_launch(self) -> dict[str, Any]:
        return {
            "device": self._device,
            "world_size": self.framework.place()[1],
            "parallel": "+".join(sorted(self.parallel)) or "none",
            "versions": {} if self.takes_fingerprints else _imported_versions(),
        }

    def _steps_of_earlier_launches(self) -> int:
        """A run that stops and resumes in a new process counts on."""
        path = rank_file(self._folder, self.framework.place()[0])
        if not path.exists():
            return 0
        with path.open(encoding="utf-8") as lines:
            return sum(line.startswith('{"step"') for line in lines)

    def _write(self, record: Mapping[str, Any]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with rank_file(self._folder, self.framework.place()[0]).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def _imported_versions() -> dict[str, str]:
    versions = {"python": sys.version.split()[0]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some packages warn that `__version__` is going away.
        for name, module in sorted(sys.modules.copy().items()):
            if name.isidentifier() and not name.startswith("_") and name not in sys.stdlib_module_names:
                with suppress(Exception):
                    if isinstance(version := getattr(module, "__version__", None), str):
                        versions[name] = str(version)
    return versions
