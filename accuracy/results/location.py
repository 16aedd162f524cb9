"""The first wrong tensor of a run, as result.json keeps it."""

from enum import Enum

from pydantic import BaseModel, ConfigDict, computed_field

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


class Point(BaseModel):
    """One tensor in the picture of the step."""

    model_config = ConfigDict(frozen=True)

    phase: Phase
    tensor: str
    name: str
    size: float
    # Whether this is the first wrong one.
    first: bool = False


class Location(BaseModel):
    model_config = ConfigDict(frozen=True)

    step: int
    phase: Phase
    # The module or parameter, as the expected side names it.
    name: str
    ranks: tuple[int, ...]
    # About ||got - expected|| / ||expected||, and what noise makes of the same.
    size: float
    noise: float
    # Which of its tensors is wrong, and how.
    detail: str
    # The other parameters that are wrong in the same way.
    others: tuple[str, ...] = ()
    # Why the cause may lie elsewhere, apart from a small margin.
    doubt: str | None = None
    # The file and line of the module's `forward`.
    source: str | None = None
    # What the run was compared with.
    against: str = ""
    # Of the expected side's tensors in that step.
    compared: int
    tensors: int
    profile: tuple[Point, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def margin(self) -> float:
        return self.size / self.noise

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sure(self) -> bool:
        return self.margin >= SURE_MARGIN and not self.doubt
