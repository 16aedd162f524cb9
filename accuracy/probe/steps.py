"""Follow a trainer from step to step, and write the records. An adapter reports the events.

A turn lasts from a forward pass to the update that follows it, and has one record. A step is usually one turn. Where
optimizers take turns, as in a GAN, it has one turn for each of them.

Nothing here may crash the trainer. After any error the probe writes the reason and stands aside.
"""

import atexit
import functools
import json
import os
import re
import sys
import threading
import traceback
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
from .recorder import Framework, Module, Orders, Recorder, Tensor, Trained, UnsupportedError
from .state import TrainerState

# These keep gradients and weights in buffers of their own, and scale the loss unseen.
UNKNOWN_ENGINES = ("megatron", "colossalai", "fairscale")
PARALLEL_WRAPPERS = ("Parallel", "FSDP", "GroupSharded")
# So many steps show a loop's habits, such as whether it clears the gradients.
EARLY_STEPS = 3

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
            probe.give_up(str(error) if isinstance(error, UnsupportedError) else _describe_failure(error))
            return None

    return guarded_method


class Probe:
    def __init__(self, framework: Framework, orders: Orders) -> None:
        self.framework, self._orders = framework, orders
        self.names = Names(framework)
        # The adapter switches it on once every hook is in place.
        self.is_on = False
        # Each optimizer, with the function that lists the parameters that it trains.
        self.optimizers: weakref.WeakKeyDictionary[Any, Callable[[Any], list[Trained]]] = weakref.WeakKeyDictionary()
        # The wrappers and schemes that spread the training over the ranks.
        self.parallel: set[str] = set()
        # What a loss scaler multiplies this turn's loss by, if there is one. It may be a tensor.
        self.loss_scale: Any = None
        # The scale that it has chosen for the next turn. After an overflow in the last step, nothing else shows that.
        self.next_scale: Any = None
        # A pipeline takes the mean over its micro-batches by dividing the gradients afterwards.
        self.late_divisor = 1
        self.backward_depth = 0
        self._arithmetic = Arithmetic(framework)
        self._state = TrainerState(framework, self._arithmetic, self.names)
        self._calls = threading.local()
        self._called: set[int] = set()
        self._device: str | None = None
        self._has_described_launch = self._has_seen_backward = self._has_seen_call = False
        # The process and the thread that train. A data loader or a writer of checkpoints may run in others.
        self._trainer: tuple[int, int] | None = None

        # The last step that has had an update, the parameters that it updated, and the optimizers that it has left out.
        self._step = 0
        self._stepped_keys: set[object] = set()
        self._waiting: set[int] = set()
        self._recorder: Recorder | None = None
        self._turn_is_open = self._turn_has_step = False
        self._backward_passes = 0
        # The ids of the optimizers that have updated in this turn, and in the one before.
        self._updated: set[int] = set()
        self._updated_last_turn: set[int] = set()
        # A first update with no call of a module may be a checkpoint's loader at work. What comes next decides.
        self._doubtful: dict[str, Any] | None = None
        atexit.register(self._end_process)

    @property
    def takes_fingerprints(self) -> bool:
        return bool(self._orders.fingerprint_steps)

    @property
    def sees_inner_calls(self) -> bool:
        return self._recorder is not None and self._recorder.sees_inner_calls

    @property
    def scale(self) -> Any:
        return 1.0 if self.loss_scale is None else self.loss_scale

    def held(self) -> list[Trained]:
        """Return the parameters of all optimizers, each once."""
        listed = [listing(optimizer) for optimizer, listing in list(self.optimizers.items())]
        return list({parameter.key: parameter for parameters in listed for parameter in parameters}.values())

    @guarded
    def attempt(self, action: Callable[[], Result]) -> Result:
        """Run an adapter's own code under the guard."""
        return action()

    def give_up(self, reason: str) -> None:
        self.is_on = False
        with suppress(Exception):
            self._write({"problem": f"at step {self._step + (not self._turn_has_step)} {reason}"})
            if self._orders.last_step:
                self._finish_recording()  # Or a trainer with no end would run into its timeout.

    def call(self, stock: Callable[..., Any], module: Module, /, *args: Any, **kwargs: Any) -> Any:
        """Call a module. The outermost call decides whether it is watched, with all that it calls.

        Evaluation has gradients off. So has the inside of a recomputed block, which is no evaluation.
        """
        outer = getattr(self._calls, "watched", None)
        if outer is None:
            self._called.add(id(module))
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
        if is_outermost:
            self._begin_backward(roots, seeds)
        self.backward_depth += 1
        try:
            result = run()
        finally:
            self.backward_depth -= 1
        if is_outermost:
            self.gradients_ready(trained)
        return result

    @guarded
    def gradients_ready(self, trained: Callable[[], Sequence[Trained]]) -> None:
        if self._recorder:
            with self.framework.aside():
                self._recorder.backward_done(trained(), self.scale)

    @guarded
    def gradients_dropped(self) -> None:
        if self._recorder and not self._updated:
            self._recorder.gradients_dropped()

    @guarded
    def before_clip(self, trained: Callable[[], Sequence[Trained]], scale: Any = 1.0) -> None:
        if self._recorder:
            with self.framework.aside():
                self._recorder.before_clip(trained(), scale)

    @guarded
    def before_update(self, optimizer: object, trained: Sequence[Trained], scale: Any, learning_rate: Any) -> None:
        if self.backward_depth:
            raise UnsupportedError("an optimizer ran inside the backward pass, so there is no step to report")
        if not self._turn_is_open:
            return  # No pass led to this update. A checkpoint's loader makes one, so that the optimizer has its state.
        self._refuse_capture()
        if not self._turn_has_step:
            self._number_turn(optimizer, trained)
        self._stepped_keys.update(parameter.key for parameter in trained)
        self._waiting.discard(id(optimizer))
        if self._recorder:
            with self.framework.aside():
                if trained and not self._device:
                    self._device = self.framework.device_name(trained[0].weight)
                self._recorder.before_update(trained, scale, learning_rate)

    @guarded
    def after_update(
        self, trained: Sequence[Trained], moments: Mapping[object, Sequence[Tensor | None]] | None = None
    ) -> None:
        if self._recorder and self._turn_has_step:
            with self.framework.aside():
                self._recorder.after_update(trained, moments or {})

    @guarded
    def optimizer_done(self, optimizer: object) -> None:
        """A turn may have several optimizers, such as Muon and AdamW. If in doubt, it ends when the next begins."""
        if self._turn_has_step:
            self._updated.add(id(optimizer))
            if self._updated >= set(map(id, self.optimizers)) or self._updated == self._updated_last_turn:
                self._end_updated_turn()

    @guarded
    def saving(self, content: Any) -> None:
        """The trainer is about to write this to a file."""
        if self.takes_fingerprints or self._trainer != (os.getpid(), threading.get_ident()):
            return
        with self.framework.aside():
            if saved := self._state.saved(content):
                self._write_between_steps({"saved": saved, "live": self._state.live()})

    @guarded
    def begin_turn(self) -> None:
        if self._turn_is_open:
            return
        self._refuse_capture()
        self._write_doubtful_turn()
        self._step = self._step or self._steps_of_earlier_launches()
        self._turn_is_open = True
        self._trainer = os.getpid(), threading.get_ident()
        # Only its update will tell whether the turn begins a new step.
        possible_steps = {self._step + 1, self._step} if self._waiting else {self._step + 1}
        if not self.takes_fingerprints:
            is_early = self._step <= EARLY_STEPS
            self._recorder = MetricsRecorder(
                self.framework, self._arithmetic, self._state, self.held, self._called, is_early
            )
        elif possible_steps & self._orders.fingerprint_steps:
            self._recorder = FingerprintRecorder(self.framework, self._arithmetic, self.names, self.attempt)

    def _refuse_capture(self) -> None:
        if self.framework.is_capturing():
            raise UnsupportedError("the trainer captured its step in a CUDA graph, whose replays cannot be watched")

    def _number_turn(self, optimizer: object, trained: Sequence[Trained]) -> None:
        """A turn belongs to the last step if that step left out its optimizer and all of its parameters."""
        self._turn_has_step = True
        if id(optimizer) in self._waiting and self._stepped_keys.isdisjoint(parameter.key for parameter in trained):
            return
        self._step += 1
        self._stepped_keys, self._waiting = set(), set(map(id, self.optimizers))
        if self._orders.last_step and self._step > self._orders.last_step:
            self._finish_recording()

    def _finish_recording(self) -> None:
        """Tell the checker that it may stop the trainer."""
        self.is_on, self._recorder = False, None
        rank, ranks = self.framework.place()
        done_file(self._orders.folder, rank).write_text(str(ranks), encoding="utf-8")

    @guarded
    def _begin_outermost_call(self, module: Module, arguments: Any) -> bool:
        if not self.framework.gradients_on():
            return False
        if not any(map(self.framework.needs_gradient, module.parameters())):
            # A loss module is part of the step. A transform of the data, or a metric, is not.
            is_loss = any(map(self.framework.needs_gradient, self.framework.tensors_in(arguments)))
            return is_loss and self.sees_inner_calls
        self._refuse_capture()
        kind = type(module)
        if (package := kind.__module__.partition(".")[0]) in UNKNOWN_ENGINES:
            raise UnsupportedError(f"it met {kind.__name__}, and it does not know how {package} keeps its gradients")
        if kind.__module__.startswith(self.framework.library.__name__ + "."):
            self.parallel.update(_wrapper_names(kind))
        if not self.backward_depth:
            self._end_updated_turn()
            if self._doubtful:
                self._doubtful, self._step, self._waiting = None, self._step - 1, set()
                self._state.forget_records()
            self._has_seen_call = True
            self.begin_turn()
        return self._recorder is not None

    @guarded
    def _enter(self, module: Module, args: Any, kwargs: Any) -> tuple[Any, Any] | None:
        return self._recorder.enter(module, args, kwargs, self.backward_depth > 0) if self._recorder else None

    @guarded
    def _leave(self, result: Any) -> tuple[Any] | None:
        """The result is in a tuple, because a module may return None."""
        return (self._recorder.leave(result),) if self._recorder else None

    @guarded
    def _begin_backward(self, roots: Any, seeds: Any) -> None:
        """A pipeline's earlier stages start from activations, and have no loss."""
        self._refuse_capture()
        self._end_updated_turn()
        self.begin_turn()
        self._backward_passes += 1
        if not self._has_seen_backward:
            self._has_seen_backward = True
            self._write({"backward": True})
        roots = self.framework.tensors_in(roots)
        seeds = list(seeds) if isinstance(seeds, (tuple, list)) else [seeds] * len(roots)
        if self._recorder:
            with self.framework.aside():
                # The weights may be kept on the CPU while a GPU computes.
                if not self._device and roots and self.framework.local(roots[0]) is not None:
                    self._device = self.framework.device_name(roots[0])
                self._recorder.backward_begins(self._arithmetic.losses(roots, seeds), self.scale)

    @guarded
    def _end_updated_turn(self) -> None:
        if not self._updated:
            return
        record: dict[str, Any] = {"step": self._step}
        if self._recorder and (not self.takes_fingerprints or self._step in self._orders.fingerprint_steps):
            with self.framework.aside():
                record |= self._recorder.finish(self.loss_scale)
            record |= {"late_divisor": self.late_divisor, "backward_passes": self._backward_passes}
        self._updated_last_turn, self._updated = self._updated, set()
        self._recorder, self.loss_scale, self._backward_passes = None, None, 0
        self._turn_is_open = self._turn_has_step = False
        self._called.clear()
        if self._has_seen_call or self._has_described_launch:
            self._write_turn(record)
        else:
            self._doubtful = record

    @guarded
    def _end_process(self) -> None:
        """An EMA's last update comes after the last step, so the modules that still live are measured once more."""
        if not self._trainer or self._trainer[0] != os.getpid():
            return
        self._end_updated_turn()
        self._write_doubtful_turn()
        if self.is_on and self._has_described_launch and not self.takes_fingerprints:
            with self.framework.aside():
                ending = {"unused_passes": self._backward_passes, "next_scale": self.next_scale}
                self._write_between_steps(ending | {"live": self._state.live()})

    @guarded
    def _write_doubtful_turn(self) -> None:
        if record := self._doubtful:
            self._doubtful = None
            self._write_turn(record)

    def _write_turn(self, record: Mapping[str, Any]) -> None:
        if not self._has_described_launch:
            self._has_described_launch = True
            self._write({"launch": self._describe_launch()})
        self._write(record)
        # With the metrics, the probe waits for the next update instead, so that the trainer can print and save.
        if self.takes_fingerprints and self._step == self._orders.last_step and not self._waiting:
            self._finish_recording()

    def _write_between_steps(self, record: Mapping[str, Any]) -> None:
        self._write({"after_step": self._step} | self._arithmetic.read(dict(record)))

    def _describe_launch(self) -> dict[str, Any]:
        return {
            "device": self._device,
            "world_size": self.framework.place()[1],
            "parallel": "+".join(sorted(self.parallel)) or "none",
            "versions": {} if self.takes_fingerprints else _imported_versions(),
        }

    def _steps_of_earlier_launches(self) -> int:
        """A run that stops and resumes in a new process counts on."""
        path = rank_file(self._orders.folder, self.framework.place()[0])
        if not path.exists():
            return 0
        with path.open(encoding="utf-8") as lines:
            return max((int(found[1]) for line in lines if (found := re.match(r'{"step": (\d+)', line))), default=0)

    def _write(self, record: Mapping[str, Any]) -> None:
        self._orders.folder.mkdir(parents=True, exist_ok=True)
        with rank_file(self._orders.folder, self.framework.place()[0]).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def _describe_failure(error: Exception) -> str:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent == Path(__file__).parent
    ]
    return f"it failed in {Path(frames[-1].filename).name}:{frames[-1].lineno} with {error!r}"


def _wrapper_names(kind: type) -> list[str]:
    """FSDP2 makes a class for each model, such as FSDPLlama."""
    if kind.__name__.startswith("FSDP"):
        return ["FSDP2"]
    return [kind.__name__] if any(word in kind.__name__ for word in PARALLEL_WRAPPERS) else []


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
