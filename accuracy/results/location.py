"""The first wrong tensor of a run, as result.json keeps it."""

from enum import Enum

from pydantic import Field, computed_field

from accuracy.results.findings import Record, Size, finite

# Below this multiple of the noise, a location is called unsure.
SURE_MARGIN = 10


class Phase(str, Enum):
    INPUT = "input"
    WEIGHTS = "weights"
    FORWARD = "forward"
    BACKWARD = "backward"
    GRADIENT = "gradient"
    CLIP = "clip"
    UPDATE = "update"


class Point(Record):
    """One tensor in the picture of the step."""

    phase: Phase
    tensor: str
    name: str
    size: Size
    # Whether this is the first wrong one.
    first: bool = False


class Location(Record):
    step: int
    phase: Phase
    # The module or parameter, as the expected side names it.
    name: str
    ranks: tuple[int, ...]
    # About ||got - expected|| / ||expected||, and the same of noise. A tensor that is not finite has no size.
    size: Size
    noise: float = Field(gt=0)
    # Sentences that say which of its tensors is wrong, and how.
    detail: str
    # The other parameters that are wrong in the same way.
    others: tuple[str, ...] = ()
    # Why the cause may lie elsewhere, apart from a small margin.
    doubt: str | None = None
    # The file and line of the module's `forward`, if that module alone is to blame.
    source: str | None = None
    # What the run was compared with.
    against: str = ""
    # Of the expected side's tensors in that step.
    compared: int
    tensors: int
    profile: tuple[Point, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def margin(self) -> float | None:
        return None if self.size is None else finite(self.size / self.noise)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sure(self) -> bool:
        return (self.margin is None or self.margin >= SURE_MARGIN) and not self.doubt
