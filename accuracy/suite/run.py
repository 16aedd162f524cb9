"""One run with all its keys filled in: what to launch, which ranks log what, and which limits hold."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from accuracy.suite.limit import Calibration, Launched, Limit
from accuracy.suite.schema import LOG_DIR, STDOUT, RecipeSpec, RunSpec, step_numbers

BETWEEN_RANKS = "loss_between_ranks"


def shard_column(metric: str, shard: int, count: int) -> str:
    """Name the column in which a reference run logs one data shard's value of a metric."""
    return f"{metric}_shard{shard}of{count}"


def slug(platform: str) -> str:
    """`NVIDIA A100` and `nvidia-a100` are one platform."""
    return re.sub(r"\W+", "-", platform.lower()).strip("-")


@dataclass(frozen=True)
class Run:
    name: str
    task: str
    # The suite's folder, at which its paths start.
    home: Path
    spec: RunSpec
    recipe_name: str
    recipe: RecipeSpec
    # By platform.
    calibrated: Mapping[str, Sequence[Calibration]] = field(default_factory=dict)
    # The platform that --platform chose. Otherwise the logs show it.
    platform: str | None = None
    # For a run of a matrix: the matrix's name, and the value of each option.
    matrix: str | None = None
    options: Mapping[str, str] | None = None
    # For a run that trains in a copy of the working tree: the copy's paths, and what its logs say in their place.
    true_paths: Mapping[str, str] = field(default_factory=dict)
    # If it has a truth of its own, it is its own recipe, and this is the one that it trains, with its name.
    shared_recipe: tuple[str, RecipeSpec] | None = None
    # "reference" in what `as_mode` returns.
    calibrated_against: Literal["reference"] | None = None
    launched: Launched = field(default_factory=Launched)

    @property
    def as_mode(self) -> "Run | None":
        """If it has a truth of its own: the same run as one mode of the shared recipe, with its limits there."""
        if self.shared_recipe is None:
            return None
        name, recipe = self.shared_recipe
        spec = self.spec.model_copy(update={"limits": self.spec.reference_limits, "platform_limits": {}})
        return replace(
            self, spec=spec, recipe_name=name, recipe=recipe, shared_recipe=None, calibrated_against="reference"
        )

    def with_own_truth(self) -> "Run":
        recipe = self.recipe.model_copy(update={"reference": self.name, "shard_counts": [], "stored_truth": True})
        return replace(self, recipe_name=self.name, recipe=recipe, shared_recipe=(self.recipe_name, self.recipe))

    @property
    def is_reference(self) -> bool:
        return self.name == self.recipe.reference

    @cached_property
    def steps(self) -> Sequence[int]:
        steps = step_numbers(self.recipe.steps)
        return steps if self.spec.last_step is None else steps[: bisect_right(steps, self.spec.last_step)]

    @cached_property
    def step_array(self) -> NDArray[np.int64]:
        steps = self.steps
        if isinstance(steps, range):
            return np.arange(steps.start, steps.stop, steps.step, np.int64)
        return np.array(steps, np.int64)

    @property
    def command(self) -> list[str]:
        return [*(self.spec.command or ["bash", str(self.home / str(self.spec.script))]), *self.spec.args]

    @property
    def is_forked(self) -> bool:
        """The files are compared by name, because the base of a pull request has the script in another folder."""
        script, server = self.spec.script, self.spec.fork_server
        return bool(script and server and Path(script).name == Path(server).name)

    @property
    def cwd(self) -> Path:
        return Path.cwd() if self.spec.cwd is None else self.home / self.spec.cwd

    @property
    def logs_to_stdout(self) -> bool:
        return self.spec.logs == [STDOUT] and not self.spec.probe

    @property
    def globs(self) -> list[str]:
        return [] if self.spec.probe or self.spec.logs in ([STDOUT], [LOG_DIR]) else self.spec.logs

    @property
    def stores_fingerprints(self) -> bool:
        return self.spec.probe if self.spec.fingerprints is None else self.spec.fingerprints

    @property
    def reporters(self) -> list[int]:
        """The ranks that log the metrics."""
        return self.spec.reports or ([0] if self.spec.combine == "one" else list(range(self.spec.ranks)))

    @property
    def shards(self) -> dict[int, int]:
        """The data shard of each reporting rank."""
        count = len(self.reporters)
        shards = self.spec.shards or (range(count) if self.spec.combine == "mean" else [0] * count)
        return dict(zip(self.reporters, shards, strict=True))

    @property
    def shard_count(self) -> int:
        return max(self.shards.values()) + 1

    @property
    def replicas(self) -> list[str]:
        return list(dict.fromkeys(self.recipe.replicas + self.spec.replicas)) if len(self.reporters) > 1 else []

    @property
    def default_platform(self) -> str:
        """For logs that name no device."""
        return self.spec.device or "cpu"

    def limits(self, platform: str) -> dict[str, Limit]:
        """Return the checked metrics, each with the limit that holds. This is the only place that decides it.

        A later source overrides an earlier one, metric by metric: the recipe, the run, a calibration, and last the
        limits that a person set for this platform.
        """
        return self.limits_by_hand(platform) | self.calibrated_limits(platform)

    def limits_by_hand(self, platform: str) -> dict[str, Limit]:
        return self.recipe.limits | self.spec.limits | self.platform_limits(platform)

    def calibrated_limits(self, platform: str) -> dict[str, Limit]:
        calibration = self.calibration(platform)
        return self.limits_of_calibration(calibration, platform) if calibration else {}

    def limits_of_calibration(self, calibration: Calibration, platform: str) -> dict[str, Limit]:
        """A measured limit no longer holds once a person has set the metric's limit anew."""
        by_hand = self.limits_by_hand(platform)
        return {
            metric: limit
            for metric, limit in calibration.limits.items()
            if metric in by_hand and not by_hand[metric].noise and metric not in self.platform_limits(platform)
            if calibration.replaces.get(metric, by_hand[metric]) == by_hand[metric]
        }

    def platform_limits(self, platform: str) -> dict[str, Limit]:
        limits: dict[str, Limit] = {}
        for by_platform in self.recipe.platform_limits, self.spec.platform_limits:
            for name in by_platform:
                limits |= by_platform[name] if slug(name) == slug(platform) else {}
        return limits

    def calibrations(self, platform: str) -> list[Calibration]:
        stored = [
            entry for name, entries in self.calibrated.items() if slug(name) == slug(platform) for entry in entries
        ]
        return [calibration for calibration in stored if calibration.against == self.calibrated_against]

    def calibration(self, platform: str) -> Calibration | None:
        """Of those that hold for this launch, return the one that was measured most like it."""
        stored = self.calibrations(platform)
        holding = [entry for entry in stored if entry.holds_for(self.launched.own_flags, self.precision)]
        return max(holding, key=lambda calibration: len(calibration.flags), default=None)

    @property
    def precision(self) -> list[str]:
        return self.launched.precision([*(self.spec.command or ()), *self.spec.args], self.spec.env)

    def limits_in_force(self, platform: str) -> dict[str, Limit]:
        between = len(self.reporters) > 1 and self.steps
        return self.limits(platform) | ({BETWEEN_RANKS: self.spec.rank_limit} if between else {})

    def column_limits(self, platform: str) -> dict[str, Limit]:
        """Every column that is compared: the metrics, and a reference run's shard columns."""
        limits = self.limits(platform)
        counts = self.recipe.shard_counts if self.is_reference else []
        return limits | {
            shard_column(metric, shard, count): limits[metric]
            for metric in ("loss", "tokens")
            if metric in limits
            for count in counts
            for shard in range(count)
        }

    def logs_own(self, metric: str) -> bool:
        """Whether each rank logs this metric for its own data shard and not for the whole batch."""
        return self.shard_count > 1 and (metric == "tokens" or (metric == "loss" and self.spec.combine == "mean"))

    def recorded(self, facts: Mapping[str, str]) -> dict[str, str]:
        """Return those of these facts that belong in the truth."""
        return {name: facts[name] for pattern in self.recipe.facts for name in facts if fnmatchcase(name, pattern)}

    def unrecorded(self, facts: Iterable[str]) -> list[str]:
        """Return the recipe's facts that are not among these."""
        names = list(facts)
        return [pattern for pattern in self.recipe.facts if not any(fnmatchcase(name, pattern) for name in names)]
