"""What a trainer under the probe prints itself, such as its loss and a validation loss, at the probe's steps."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy.errors import AccuracyError
from accuracy.parsing.log import Log, Options, read_growing

# The usual names of what a trainer measures on held-out data.
VALIDATION = re.compile(
    r"\b(val|valid|validation|eval|test|ema)[ _/]?(loss|acc|accuracy|ppl|perplexity|bpb)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Printed:
    # Each column has a value or None for each of the probe's steps.
    columns: dict[str, list[float | None]] = field(default_factory=dict)
    # The rows with the training loss, if there are any.
    log: Log | None = None

    @property
    def is_numbered(self) -> bool:
        """Whether the trainer prints no step, so that its rows were counted."""
        return self.log is not None and self.log.is_numbered


def read_printed(paths: Sequence[Path], steps: Sequence[int], options: Options) -> Printed:
    """Read the first of these files that has any metric."""
    for path in filter(Path.exists, paths):
        log = _read(path, options)
        # The probe counts from 1.
        offset = int(log is not None and log.rows["step"].min() == 0)
        columns = {}
        if log:
            columns = {name: _column(log, name, log.rows["step"] + offset, steps) for name in log.printed.columns}
        # A validation loss often has lines of its own, which the parser takes for no training rows.
        spellings = {found[0] for found in VALIDATION.finditer(path.read_text(options.encoding or "utf-8", "replace"))}
        for spelling in sorted(spellings):
            name = re.sub(r"[ /]", "_", spelling.lower())
            if name not in columns and (own := _read(path, replace(options, loss_field=name, pattern=None))):
                columns[name] = _column(own, "loss", _steps_of(own, log, offset), steps)
        if columns := {name: values for name, values in columns.items() if name.isidentifier()}:
            return Printed(columns, log)
    return Printed()


def _read(path: Path, options: Options) -> Log | None:
    """Output that cannot be read is no fault here, because the probe has the metrics."""
    try:
        log = read_growing(path, 0, options).numbered_through()
    except (OSError, AccuracyError):
        return None
    return log if len(log.rows) else None


def _steps_of(validation: Log, training: Log | None, offset: int) -> pd.Series:
    """A line that names no step belongs to the training row before it."""
    if not validation.is_numbered or training is None:
        return validation.rows["step"] + offset
    rows_before = np.searchsorted(training.rows["line"].to_numpy(), validation.rows["line"].to_numpy())
    return pd.Series(np.append(0, training.rows["step"] + offset)[rows_before], index=validation.rows.index)


def _column(log: Log, name: str, row_steps: pd.Series, steps: Sequence[int]) -> list[float | None]:
    """Where several ranks print different values for a step, their mean counts."""
    values = log.rows[name][log.printed.loc[log.rows.index, name]]
    means = {step: math.fsum(own.unique()) / len(own.unique()) for step, own in values.groupby(row_steps)}
    return [means.get(step) for step in steps]
