"""Which field is the loss, and which the step. It is decided once for the whole file."""

from collections.abc import Mapping

import numpy as np

from accuracy.errors import LogError
from accuracy.parsing.numbers import Cells, Mask
from accuracy.parsing.sheet import Sheet
from accuracy.parsing.vocabulary import LAST_RESORTS, LOSSES, STEPS

SHOWN_NAMES = 12


def choose_loss(columns: Mapping[str, Cells], sheet: Sheet) -> str | None:
    if sheet.options.loss:
        return sheet.options.loss if sheet.options.loss in columns else None
    counts = _candidates(columns, sheet)
    counts = {name: count for name, count in counts.items() if name not in LAST_RESORTS} or counts
    # A name on a few stray lines does not outrank the one on most.
    known = [name for name in LOSSES if name in counts]
    usual = [name for name in known if 10 * counts[name] >= max(map(counts.__getitem__, known))]
    if usual[:2] == ["loss", "lm_loss"] and not (columns["loss"].present & columns["lm_loss"].present).any():
        del usual[0]  # DeepSpeed's engine repeats Megatron's loss more coarsely, on lines of its own.
    if not usual and len(counts) > 1:
        raise LogError(f"several fields could be the loss: {name_some(counts)}. Choose one with --loss-field")
    chosen = next(iter(usual or counts), None)
    if others := [name for name in counts if name != chosen]:
        sheet.choices.append(f"the loss is the field {chosen}, not {name_some(others)}; --loss-field takes another")
    elif chosen and chosen not in LOSSES:
        sheet.choices.append(f"the loss is the field {chosen}, the only candidate")
    return chosen


def choose_step(columns: Mapping[str, Cells], has_loss: Mask, sheet: Sheet) -> str | None:
    asked = sheet.options.step
    counts = {name: int((columns[name].printed & has_loss).sum()) for name in _step_names(columns, sheet)}
    if asked and not counts.get(asked):
        raise LogError(f"no line with a loss has the field {asked}. Give --step-field one of: {name_some(sheet.names)}")
    most = max(counts.values(), default=0)
    if most < min(2, has_loss.sum() / 2):
        # `100: loss 2.5` looks like Slurm's prefix, but no job has a new rank on every line.
        ranks = columns["rank"].values[has_loss] if "rank" in columns and not sheet.is_table else np.zeros(0)
        if len(ranks) > 2 and (np.diff(ranks) > 0).all():
            sheet.choices.append("the number in front of each line is taken as its step")
            return "rank"
        return None
    chosen = next((name for name, count in counts.items() if count and 2 * count >= most), None)
    others = [name for name, count in counts.items() if count and name not in (chosen, "batch")]
    if others or (chosen == "batch" and not asked):
        beside = f", not {name_some(others)}" if others else ""
        sheet.choices.append(f"the step is the field {chosen}, as printed{beside}; --step-field takes another")
    return chosen


def name_some(names: Mapping[str, object] | list[str]) -> str:
    return ", ".join(list(names)[:SHOWN_NAMES]) + (", ..." if len(names) > SHOWN_NAMES else "")


def _step_names(columns: Mapping[str, Cells], sheet: Sheet) -> list[str]:
    return [name for name in ([sheet.options.step] if sheet.options.step else STEPS) if name in columns]


def _candidates(columns: Mapping[str, Cells], sheet: Sheet) -> dict[str, int]:
    """Count each possible loss's rows. With no step beside it, a lone or odd name is a setting."""
    steps = [columns[name].present for name in _step_names(columns, sheet)]
    counts, stepped = dict[str, int](), set[str]()
    for name in filter(sheet.options.may_be_loss, columns):
        present = columns[name].present
        beside_step = max((int((present & step).sum()) for step in steps), default=0)
        if beside_step > 1 and name in LOSSES:
            stepped.add(name)
        has_company = any((present & cells.printed).any() for other, cells in columns.items() if other != name)
        if sheet.is_table or beside_step or (name in LOSSES and (present.sum() > 1 or has_company)):
            counts[name] = int(present.sum())
    if stepped:  # Then a better name that never has a step is a summary, or a line of the script's source.
        counts = {name: count for name, count in counts.items() if name in stepped or name not in LOSSES}
    return {name: count for name, count in counts.items() if count and (sheet.is_table or name != "value")}
