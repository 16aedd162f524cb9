"""Read metrics and state out of a static (PIR) training program."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import paddle

from accuracy.workloads.data import Batch
from accuracy.workloads.modes.gathering import join_split
from accuracy.workloads.modes.scope import holdings, scalar, stored
from accuracy.workloads.modes.trainer import Facts, Step
from accuracy.workloads.weights import Shapes, Weights, norm

# The order of the operands of `pd_op.adamw_`.
GRADIENT, LEARNING_RATE, FIRST_MOMENT = 1, 2, 3
PER_TENSOR_CLIP = "pd_op.clip_by_norm"


class ProgramProbe:
    """Knows which values of the program to fetch, and what they mean."""

    def __init__(self, program: Any, variables: Mapping[str, str], shapes: Shapes) -> None:
        """`variables` maps each parameter's name to its variable's; `shapes` are of whole parameters."""
        self._variables = variables
        self._shapes = shapes
        self._ops = program.global_block().ops
        self._updates = [op for op in self._ops if op.name() == "pd_op.adamw_"]
        if len(self._updates) != len(variables):
            raise RuntimeError(
                f"expected {len(variables)} adamw_ ops, one a parameter, and found {len(self._updates)}: "
                f"Paddle {paddle.__version__} builds a program that this trainer cannot read"
            )
        self.fetches = {"learning_rate": self._updates[0].operand_source(LEARNING_RATE)}
        if (global_norm := _clip_norm(self._updates[0].operand_source(GRADIENT))) is not None:
            self.fetches["grad_norm"] = global_norm
        else:
            # Found by the moment's name, because a sharded update gets a nameless slice of its parameter.
            updates = {op.operand_source(FIRST_MOMENT).name.partition("_moment1")[0]: op for op in self._updates}
            clipped = any(op.name() == PER_TENSOR_CLIP for op in self._ops)
            for name, variable in variables.items():
                gradient = updates[variable].operand_source(GRADIENT)
                self.fetches[name] = _before_clipping(gradient) if clipped else gradient

    def step(self, loss: Any, fetched: Mapping[str, Any], fed: Batch) -> Step:
        readable = "grad_norm" in self.fetches
        if readable:
            grad_norm = scalar(fetched["grad_norm"])
        else:
            grad_norm = norm(join_split({name: fetched[name] for name in self._shapes}, self._shapes).values())
        return Step(scalar(loss), scalar(fetched["learning_rate"]), grad_norm, readable, fed)

    def weights(self) -> Weights:
        return join_split({name: stored(variable) for name, variable in self._variables.items()}, self._shapes)

    def facts(self) -> Facts:
        return holdings(self._variables.values()) | {"program_ops": len(self._ops)}


def _clip_norm(clipped: Any) -> Any:
    """Find a global clip's norm: the nearest square root on the way back from a gradient to the backward pass."""
    waiting, seen = deque([clipped.get_defining_op()]), set()
    while waiting:
        op = waiting.popleft()
        if op is None or op.id() in seen or op.name().endswith("_grad"):
            continue
        if op.name() == "pd_op.sqrt":
            return op.result(0)
        seen.add(op.id())
        waiting.extend(operand.get_defining_op() for operand in op.operands_source() if operand.initialized())
    return None


def _before_clipping(gradient: Any) -> Any:
    """Walk back to the clip. Paddle clips a whole tensor, and may then slice it for this rank."""
    while (producer := gradient.get_defining_op()).name() != PER_TENSOR_CLIP:
        gradient = producer.operand_source(0)
    return producer.operand_source(0)
