"""Does a rank's log hold each declared step exactly once, whole and finite?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from accuracy.judge.evidence import RankCurve
from accuracy.judge.findings import Finding, Kind, name_steps
from accuracy.parsing.log import Log
from accuracy.suite.schema import Segments


def read_curve(
    rank: int, log: Log, steps: Sequence[int], columns: Sequence[str], choice: Segments | None
) -> tuple[RankCurve | None, list[Finding]]:
    """Keep the rows that can be trusted. A doubtful row is reported, and never compared."""
    segments = chosen_segments(log, choice)
    if not segments:
        return None, [segments_finding(rank, log, choice)]
    table = log.table[log.table["segment"].isin(segments)]
    printed = log.printed.loc[table.index]
    logged = [name for name in columns if name in printed and printed[name].any()]
    cut = ~printed[logged].all(axis="columns") | ~table.index.isin(log.rows.index)
    repeated = table.duplicated(["segment", "step"], keep=False)
    declared = table["step"].isin(steps)

    findings = [
        Finding(
            Kind.CUT_LINE,
            f"rank {rank}: a cut or garbled line",
            rank,
            file=log.path,
            line=d.line,
            excerpt=(d.text,) * bool(d.text),
        )
        for d in log.damaged
        if d.segment in segments
    ][:1]
    for kind, rows, problem in [
        (Kind.CUT_LINE, table[cut], "a cut line, without some of the checked fields, at {}"),
        (Kind.REPEATED_STEP, table[table.duplicated(["segment", "step"])], "{} repeated"),
        (Kind.EXTRA_STEP, table[~declared], f"{{}} logged, but the suite declares {name_steps(steps)}"),
    ]:
        if len(rows):
            findings.append(_at_rows(kind, problem.format(name_steps(rows["step"])), rank, log, rows))
    if missing := tuple(pd.Index(steps).difference(pd.Index(table["step"])).tolist()):
        message = f"rank {rank}: {name_steps(missing)} missing{'' if len(table) else '; the log has no training line'}"
        findings.append(Finding(Kind.MISSING_STEP, message, rank, steps=missing, file=log.path))
    if len(table) and (absent := [name for name in columns if name not in logged]):
        message = f"rank {rank} does not log {', '.join(absent)}, which the suite checks"
        findings.append(Finding(Kind.MISSING_METRIC, message, rank, absent[0], file=log.path))
    findings.extend(_non_finite(rank, log, table, logged))

    # The ranks' mean is weighted by tokens even where they are not checked.
    weights = ["tokens"] if "tokens" not in logged and "tokens" in printed and printed["tokens"].all() else []
    trusted = table[declared & ~cut & ~repeated].set_index("step")[["line", *logged, *weights]]
    statements = tuple(statement for statement in log.statements if statement.segment in segments)
    return RankCurve(rank, log, trusted, statements), findings


def chosen_segments(log: Log, choice: Segments | None) -> list[int]:
    every = list(range(1, len(log.segment_lines) + 1))
    if choice is None:
        return every if len(every) == 1 else []
    if isinstance(choice, int):
        return [choice] if choice in every else []
    return every if choice == "stitch" else every[-1:]


def segments_finding(rank: int, log: Log, choice: Segments | None) -> Finding:
    count = len(log.segment_lines)
    if choice is not None:
        return Finding(Kind.SEGMENTS, f"rank {rank}: no segment {choice}; the log has {count}", rank, file=log.path)
    repeats = log.table["step"][log.table.duplicated("step")]
    message = (
        f"rank {rank}: the log holds {count} segments, as if launched again"
        f"{f' ({name_steps(repeats)} repeated)' if len(repeats) else ''}. Choose with --segments last, N or stitch"
    )
    return Finding(Kind.SEGMENTS, message, rank, file=log.path, line=log.segment_lines[1])


def _non_finite(rank: int, log: Log, table: pd.DataFrame, metrics: Sequence[str]) -> Iterator[Finding]:
    for metric in metrics:
        if np.isfinite(table[metric].to_numpy()).all():
            continue
        rows = table[~np.isfinite(table[metric]) & log.printed.loc[table.index, metric]]
        if len(rows):
            problem = f"{metric} is {rows[metric].iloc[0]} (not finite) at {name_steps(rows['step'])}"
            yield _at_rows(Kind.NON_FINITE, problem, rank, log, rows, metric)


def _at_rows(kind: Kind, problem: str, rank: int, log: Log, rows: pd.DataFrame, metric: str | None = None) -> Finding:
    steps = tuple(sorted(set(rows["step"].tolist())))
    return Finding(kind, f"rank {rank}: {problem}", rank, metric, steps, log.path, int(rows["line"].iloc[0]))
