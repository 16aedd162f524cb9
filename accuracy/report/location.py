"""The first wrong tensor, in words."""

from collections.abc import Iterator

from accuracy.results.findings import Kind
from accuracy.results.location import Location, Phase
from accuracy.results.model import RunResult

SHOWN_RANKS, SHOWN_OTHERS = 8, 3


def location_sentences(run: RunResult) -> Iterator[str]:
    if not (location := run.location):
        return
    size = "not finite" if location.size is None else f"off by {_percent(location.size)}"
    label = "First wrong" if location.sure else "First wrong (unsure)"
    yield f"{label}: {short_form(location)}{_on_ranks(location)}: {size} (noise {_percent(location.noise)})"
    words = location.detail
    if _is_badly_reduced(run, location):
        words += " The ranks disagree with each other too, so look at how it is reduced."
    if 0 < len(location.others) <= SHOWN_OTHERS:
        words += f" Also wrong: {', '.join(location.others)}."
    # A doubt may say how little of one kind was compared, and a share of all tensors would seem to deny that.
    share = "The" if location.doubt else f"{location.compared / max(1, location.tensors):.0%} of the"
    yield f"{words} {share} step's tensors were compared with {location.against}."
    if not location.sure:
        doubt = location.doubt or "so small an error may be noise, or the effect of an earlier error"
        yield f"This location is unsure, because {doubt}."


def code_to_blame(run: RunResult) -> str | None:
    """Return where the module with the first wrong tensor is defined, unless the fault lies between the ranks."""
    return run.location.source if run.location and not _is_badly_reduced(run, run.location) else None


def _is_badly_reduced(run: RunResult, location: Location) -> bool:
    ranks_disagree = any(finding.kind is Kind.RANKS_DISAGREE for finding in run.findings)
    return location.phase is Phase.GRADIENT and location.sure and ranks_disagree


def short_form(location: Location) -> str:
    others = f" and {len(location.others)} more" if location.others else ""
    # The modules of a `Sequential` are named by their index alone.
    name = f"module {location.name}" if location.name.isdigit() else location.name
    return f"step {location.step}, {location.phase.value}, {name}{others}"


def _on_ranks(location: Location) -> str:
    ranks = location.ranks
    if len(ranks) > SHOWN_RANKS:
        return f" on {len(ranks)} ranks"
    return f" on rank{'s' if len(ranks) > 1 else ''} {', '.join(map(str, ranks))}" if ranks else ""


def _percent(share: float) -> str:
    if share >= 0.1:
        return f"{share:,.0%}" if share < 1e4 else f"{share:.1e} times its size"
    return f"{share:.1%}" if share >= 0.001 else f"{share * 100:.1g}%" if share >= 1e-6 else f"{share:.0e}"
