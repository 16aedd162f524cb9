"""The error with which a process ended, as its log tells it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

EXCERPT_LINES = 8
ERROR = re.compile(
    # What CI, a container, Slurm and torchrun put in front.
    r"(?:\[?\d{4}-[\d:.T -]{10,30}Z?\]? )?(?:[\w.-]{1,80} {1,40}\| )?(?: {0,9}\d{1,6}: )?(?:\[[a-z]{1,9}\d{1,6}\]: ?)?"
    r"(?:[\w.]{0,200}(?:Error|Exception|Interrupt)(?::|$)|(?:\S{1,200}: )?error: |terminate called|Fatal Python)"
)
# What a rank says when it only suffered from the end of another.
PEER_LOSS = re.compile(
    r"closed by peer|reset by peer|Broken pipe|Termination signal|gloo/transport|TCP (?:receive|send)"
)


@dataclass(frozen=True)
class Failure:
    line: int
    message: str
    excerpt: tuple[str, ...]
    caused_by_peer: bool


def find_failure(tail: Sequence[tuple[int, str]]) -> Failure | None:
    """Find the last error among a log's last lines, given with their numbers."""
    lines = [(number, text) for number, text in tail if text.strip()]
    found = [index for index, (_, text) in enumerate(lines) if ERROR.match(text)]
    if not found:
        return None
    number, message = lines[found[-1]]
    before = [text for _, text in lines[max(0, found[-1] - 3) : found[-1]]]
    frames = before if any(text.startswith('  File "') for text in before) else []
    after = [text for _, text in lines[found[-1] :][:EXCERPT_LINES]]
    return Failure(number, message, (*frames, *after), any(map(PEER_LOSS.search, after)))
