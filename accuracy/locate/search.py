"""Find the first tensor that is further off than noise explains.

Noise grows gradually, through the layers and from step to step, and a bug is a jump. So a tensor's noise is the largest
distance that has been accepted so far in its phase or in one that feeds it, and at least what was measured
between clean runs.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from accuracy.locate.blame import Suspect, blame, is_inside
from accuracy.locate.names import renames
from accuracy.locate.pieces import tensors_of
from accuracy.locate.walk import BACKWARD, FORWARD, GROSS, Compared, Walk, outputs_closing
from accuracy.results.location import SURE_MARGIN, Location, Phase, Point
from accuracy.truth.fingerprints import Fingerprints, StepPrints

# Relative sizes, by whether the arithmetic is coarser than float32.
LEAST_NOISE = {
    False: {"forward": 5e-6, "backward": 5e-6, "gradient": 5e-6},
    True: {"forward": 2e-3, "backward": 3e-3, "gradient": 4e-3},
}
FINE_NOISE = 5e-6
# Adam's first update is nearly the gradient's sign, so it magnifies the noise in the smallest elements.
UPDATE_GAIN, MOST_UPDATE_NOISE = 50, 0.1
# A tensor is wrong at this multiple of its noise.
WRONG_MARGIN = 4
PHASES = {
    "weight": Phase.WEIGHTS,
    **dict.fromkeys(FORWARD, Phase.FORWARD),
    **dict.fromkeys(BACKWARD, Phase.BACKWARD),
    **dict.fromkeys(("grad", "used"), Phase.GRADIENT),
    **dict.fromkeys(("m", "v", "update"), Phase.UPDATE),
}
MAX_POINTS = 500


@dataclass(frozen=True)
class Search:
    location: Location | None
    steps: tuple[int, ...]
    # Of the tensors that the expected side has, in the steps that were searched.
    compared: int
    tensors: int


def search(expected: Fingerprints, actual: Fingerprints, right_losses: Container[int] = ()) -> Search:
    """A suspect that is barely past its limit stands only if no clear one follows.

    At the steps in `right_losses` the run logged the right loss. A factor put on it afterwards is no forward bug.
    """
    steps = sorted(expected.keys() & actual.keys())
    if not steps:
        return Search(None, (), 0, 0)
    names = renames(tensors_of(expected[steps[0]], {}), tensors_of(actual[steps[0]], {}))
    first = [prints for side in (expected, actual) for prints in side[steps[0]].values()]
    is_coarse = any(prints.coarse for prints in first)
    walk, noise = Walk(len(actual[steps[0]]), is_coarse), _Noise(is_coarse)
    sources = {
        names.get((rank, name), name): source
        for rank, prints in actual[steps[0]].items()
        for name, source in prints.sources.items()
    }
    unsure, compared, total = None, 0, 0
    for step, want, got in _turns(expected, actual, steps):
        data = [key for prints in want.values() for key in prints.data]
        tensors = walk.step(tensors_of(want, {}), tensors_of(got, names), data)
        compared += sum(tensor.distance is not None for tensor in tensors)
        total += len(tensors)
        follows_gap = step > 1 and step - 1 not in steps
        loss_ratio = None if step in right_losses else _loss_ratio(want, got)
        for suspect in _suspects(tensors, noise, is_first_step=step == 1):
            location = blame(suspect, step, data, sources, follows_gap, loss_ratio)
            location = location.model_copy(update={"profile": _profile(suspect)})
            if suspect.margin >= SURE_MARGIN:
                return Search(location, tuple(steps[: steps.index(step) + 1]), compared, total)
            unsure = unsure or location
    return Search(unsure, tuple(steps), compared, total)


def _turns(
    expected: Fingerprints, actual: Fingerprints, steps: Sequence[int]
) -> Iterator[tuple[int, dict[int, StepPrints], dict[int, StepPrints]]]:
    """Yield each step with both sides' fingerprints, once for each turn that its optimizers took."""
    for step in steps:
        yield step, expected[step], actual[step]
        sides = expected[step], actual[step]
        for turn in range(min(len(prints.later_turns) for side in sides for prints in side.values())):
            want, got = ({rank: prints.later_turns[turn] for rank, prints in side.items()} for side in sides)
            yield step, want, got


def _loss_ratio(expected: Mapping[int, StepPrints], actual: Mapping[int, StepPrints]) -> float | None:
    """Divide the actual step's loss by the expected one. Each is the mean over the ranks that have a loss."""
    want, got = (
        [prints.loss / prints.late_divisor for prints in side.values() if prints.loss is not None]
        for side in (expected, actual)
    )
    return (sum(got) / len(got)) / (sum(want) / len(want)) if got and sum(want) else None


class _Noise:
    def __init__(self, is_coarse: bool) -> None:
        self.is_coarse = is_coarse
        self._seen = dict(LEAST_NOISE[is_coarse])
        self._of_updates = 0.0
        # While both sides agree in every bit, there is no noise for Adam to magnify.
        self.is_exact = True

    def of(self, kind: str, is_first_step: bool) -> float:
        if (self.is_exact and not self.is_coarse) or (kind == "weight" and is_first_step):
            return FINE_NOISE
        if kind in FORWARD:
            return self._seen["forward"]
        if kind in BACKWARD:
            return max(self._seen["forward"], self._seen["backward"])
        gradient = max(self._seen.values())
        if kind in ("update", "weight"):  # A bias that began at zero is as noisy as its updates.
            return max(min(UPDATE_GAIN * gradient, MOST_UPDATE_NOISE), self._of_updates)
        return 2 * gradient if kind == "v" else gradient

    def accept(self, tensor: Compared) -> None:
        distance = tensor.distance or 0.0
        self.is_exact &= distance == 0
        if tensor.kind in ("update", "weight"):
            self._of_updates = max(self._of_updates, distance)
            if tensor.kind == "weight" and tensor.fit and tensor.fit.worst.want.rows > 1:
                self._seen["forward"] = max(self._seen["forward"], distance)
        elif tensor.kind != "v":
            stage = "gradient" if tensor.kind == "m" else PHASES[tensor.kind].value
            self._seen[stage] = max(self._seen[stage], distance)


def _suspects(tensors: Sequence[Compared], noise: _Noise, is_first_step: bool) -> Iterator[Suspect]:
    for batch in _batches(tensors):
        level = noise.of(batch[0].kind, is_first_step)
        worst = max(batch, key=lambda tensor: tensor.distance or 0.0)
        distance = worst.distance or 0.0
        if distance > WRONG_MARGIN * level and _heals(worst, tensors, WRONG_MARGIN * level, noise.is_coarse):
            continue
        if distance > WRONG_MARGIN * level:
            yield Suspect(worst, tensors, level, WRONG_MARGIN * level)
        elif noise.is_exact and distance > WRONG_MARGIN * FINE_NOISE:
            # In 16 bits this is within the noise of another kernel, but it is the first thing that changed at all.
            yield Suspect(worst, tensors, level, WRONG_MARGIN * FINE_NOISE)
        for tensor in batch:
            noise.accept(tensor)


def _batches(tensors: Sequence[Compared]) -> Iterator[list[Compared]]:
    """Activations follow from each other, and are judged one by one. The parameters of a kind are judged together."""
    for kind, group in groupby(
        (tensor for tensor in tensors if tensor.distance is not None), key=lambda tensor: tensor.kind
    ):
        if kind in FORWARD + BACKWARD:
            yield from ([tensor] for tensor in group)
        else:
            yield list(group)


def _heals(wrong: Compared, tensors: Sequence[Compared], limit: float, is_coarse: bool) -> bool:
    """A gross error that leaves no trace in the module around it was a layout that we misread.

    An expert may get its tokens in another order, say, or two versions may pass different tensors to one module.
    """
    if wrong.kind not in FORWARD + BACKWARD or (wrong.distance or 0.0) < GROSS:
        return False
    position = tensors.index(wrong)
    # A model may return logits that it computed before the wrong tensor, and those prove nothing.
    earlier = {
        tensor.fit.worst.want.norm for tensor in tensors[:position] if tensor.fit and tensor.kind in FORWARD + BACKWARD
    }
    around = [
        tensor.distance or 0.0
        for tensor in tensors[position + 1 :]
        if tensor.kind == ("out" if wrong.kind in FORWARD else "din")
        and is_inside(wrong.name, tensor.name)
        and tensor.fit
        and tensor.fit.worst.want.size > 1
        and tensor.fit.worst.want.norm not in earlier
    ]
    # In 16 bits a real error in the queries can drown in the layer's noise. Only a new order is then forgiven.
    fit = wrong.fit
    is_reordered = fit is not None and not fit.is_same_layout and not abs(fit.ratio - 1) > limit
    if is_reordered and wrong.kind == "out":
        # The module around it may have a bug of its own, after its last layer.
        around = (
            sorted([*around[:1], *(output.distance or 0.0 for output in outputs_closing(wrong.name, tensors))])
            + around[1:]
        )
    is_within_noise = bool(around) and around[0] <= limit and (is_reordered or not is_coarse)
    return is_within_noise or min(around, default=1.0) <= FINE_NOISE


def _profile(suspect: Suspect) -> tuple[Point, ...]:
    """A large model's tensors are thinned to the worst of each stretch. The wrong one stays."""
    tensors = [tensor for tensor in suspect.tensors if tensor.distance is not None]
    stride = -(-len(tensors) // MAX_POINTS)
    points = []
    for start in range(0, len(tensors), stride):
        stretch = tensors[start : start + stride]
        tensor = max(stretch, key=lambda tensor: (tensor is suspect.tensor, tensor.distance))
        size, is_first = float(f"{tensor.distance:.3g}"), tensor is suspect.tensor
        points.append(Point(phase=PHASES[tensor.kind], tensor=tensor.kind, name=tensor.name, size=size, first=is_first))
    return tuple(points)
