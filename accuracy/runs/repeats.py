"""Further launches of a run as samples of its noise: plain repeats, and variants that the user calls harmless."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from accuracy.errors import RefusedError, UsageError
from accuracy.files import file_name
from accuracy.judge.logs import RunLogs
from accuracy.launch.process import Job
from accuracy.suite.limit import joined_flags, names_precision
from accuracy.suite.run import Run

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class Variant:
    """How one launch differs from the run. A plain repeat differs in nothing."""

    env: Mapping[str, str] = field(default_factory=dict)
    flags: Sequence[str] = ()

    @classmethod
    def parse(cls, text: str) -> "Variant":
        """Read it as a shell would read `OMP_NUM_THREADS=2 --micro_batch 4`."""
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise UsageError(f"--variant {text!r} cannot be split into words: {error}.") from error
        if not words:
            raise UsageError('--variant is empty. Give flags or variables, as in --variant "OMP_NUM_THREADS=2".')
        assignments = list(takewhile(ASSIGNMENT.match, words))
        flags = words[len(assignments) :]
        if precision := next(filter(names_precision, [*assignments, *joined_flags(flags)]), None):
            raise UsageError(
                f"--variant {precision} would let the noise of one precision loosen the limits of another. "
                "Give each precision a run of its own."
            )
        return cls(dict(word.split("=", 1) for word in assignments), flags)

    @property
    def is_plain(self) -> bool:
        return not self.env and not self.flags


def further_launches(repeats: int, variants: Sequence[str]) -> list[Variant]:
    """The first of the repeats is the run's usual launch, and is not among these."""
    return [*[Variant()] * (repeats - 1), *map(Variant.parse, variants)]


def repeat_folder(folder: Path, number: int) -> Path:
    """Return where a command keeps its launches of one number, which counts from 2."""
    return folder / "repeats" / str(number)


def repeat_jobs(runs: Sequence[Run], folder: Path, launches: Sequence[Variant]) -> list[Job]:
    return [
        Job(
            run,
            repeat_folder(folder, number) / file_name(run.name),
            f"{run.name}, repeat {number}",
            variant.flags,
            variant.env,
        )
        for number, variant in enumerate(launches, 2)
        for run in runs
    ]


def refuse_unusable(sample: RunLogs, first: RunLogs, is_variant: bool, consequence: str) -> None:
    """Only a whole run of the same training is a sample. Machines and commits may differ: that is noise too."""
    changes = replace(first.origin, environment={}, commit=None).changes_to(sample.origin)
    problem = None
    if sample.findings:
        problem = sample.findings[0].message
    elif sample.has_placeholder:
        problem = "its loss is constant, like a placeholder"
    elif sample.platform != first.platform:
        problem = f"it trained on {sample.platform}, and the first on {first.platform}"
    elif sample.run.name == first.run.name and sample.run.precision != first.run.precision:
        settings = sorted({*sample.run.precision} ^ {*first.run.precision})
        problem = f"its precision is not that of {first.folder} ({', '.join(settings)})"
    elif changes and not is_variant:
        problem = (
            f"it does not repeat {first.folder}, since {'; '.join(map(str, changes))}. "
            "If that is harmless, give it as a variant"
        )
    if problem:
        raise RefusedError(f"{sample.folder} cannot measure the noise: {problem}. {consequence}")
