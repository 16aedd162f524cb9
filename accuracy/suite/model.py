"""A loaded suite: runs with their defaults filled in, and the choice among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from accuracy.errors import UsageError
from accuracy.suite.schema import Limit, RecipeSpec, RunSpec, TaskSpec
from accuracy.yamlfile import suggestion

BETWEEN_RANKS = "loss_between_ranks"


def shard_column(metric: str, shard: int, count: int) -> str:
    """Name the column in which a reference run logs one data shard's value of a metric."""
    return f"{metric}_shard{shard}of{count}"


@dataclass(frozen=True)
class Run:
    name: str
    task: str
    script: Path
    spec: RunSpec
    recipe: RecipeSpec

    @property
    def is_reference(self) -> bool:
        return self.name == self.recipe.reference

    @property
    def steps(self) -> range:
        return range(1, self.recipe.steps + 1)

    @property
    def shards(self) -> list[int]:
        """The data shard of each rank."""
        ranks = self.spec.ranks
        return self.spec.shards or (list(range(ranks)) if self.spec.combine == "mean" else [0] * ranks)

    @property
    def shard_count(self) -> int:
        return max(self.shards) + 1

    def limits(self, platform: str) -> dict[str, Limit]:
        """The checked metrics. A run overrides its recipe, and a platform overrides both."""
        return {
            **self.recipe.limits,
            **self.spec.limits,
            **self.recipe.platform_limits.get(platform, {}),
            **self.spec.platform_limits.get(platform, {}),
        }

    def limits_in_force(self, platform: str) -> dict[str, Limit]:
        return self.limits(platform) | ({BETWEEN_RANKS: self.spec.rank_limit} if self.spec.ranks > 1 else {})

    def column_limits(self, platform: str) -> dict[str, Limit]:
        """Every column that each rank must log: the metrics, and a reference run's shard columns."""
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


@dataclass(frozen=True)
class Suite:
    path: Path
    groundtruth: Path
    default: Sequence[str]
    tasks: Mapping[str, TaskSpec]
    runs: Mapping[str, Run]

    @property
    def all_tasks(self) -> list[str]:
        return [name for name, task in self.tasks.items() if not task.opt_in]

    def select(self, names: Iterable[str]) -> list[Run]:
        """Return the runs of these tasks, aliases or runs, each once and in the suite's order."""
        aliases = {alias: name for name, task in self.tasks.items() for alias in [name, *task.aliases]}
        chosen: dict[str, Run] = {}
        for name in names:
            if name in aliases:
                for run in self.tasks[aliases[name]].runs:
                    chosen.setdefault(run, replace(self.runs[run], task=aliases[name]))
            elif name in self.runs:
                chosen.setdefault(name, self.runs[name])
            else:
                raise UsageError(f"no task or run is called {name!r}. {suggestion(name, [*aliases, *self.runs])}")
        if not chosen:
            raise UsageError(f"every task in {self.path} is opt-in, so nothing would run. Name one with --task.")
        return [chosen[name] for name in self.runs if name in chosen]

    def left_out(self, runs: Iterable[Run]) -> list[str]:
        """Return the tasks that these runs do not wholly cover."""
        names = {run.name for run in runs}
        return [name for name, task in self.tasks.items() if not names.issuperset(task.runs)]
