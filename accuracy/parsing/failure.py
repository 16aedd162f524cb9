"""The error with which a process ended, as its log tells it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

EXCERPT_LINES = 8
# What CI, a container, Slurm and torchrun put in front of a line.
PREFIX = re.compile(
    r"(?:\[?\d{4}-[\d:.T -]{10,30}Z?\]? )?(?:[\w.-]{1,80} {1,40}\| )?(?: {0,9}\d{1,6}: )?(?:\[[a-z]{1,9}\d{1,6}\]: ?)?"
)
EXCEPTION = re.compile(r"[\w.]{0,200}(?:Error|Exception|Interrupt)(?::|$)")
COMPLAINT = re.compile(r"(?:\S{1,200}: )?error: ")
ABORT = re.compile(r"terminate called|Fatal Python|.{0,200}: line \d+: +\d+ (?:Segmentation fault|Aborted|Killed)")
TRACEBACK = "Traceback (most recent call last):"
# A traceback that starts at the top of the program was caught by nothing.
TOP_FRAME = re.compile(r'  File ".*", line \d+, in (?:<module>|_run_module_as_main|_bootstrap)$')
# The line before a traceback that the program outlived.
AT_SHUTDOWN = re.compile(r"Exception ignored|Error in atexit|Exception in thread|--- Logging error")
HANDLED = re.compile(r"warn|retry|ignor|skipp|continu|caught", re.IGNORECASE)
CHAINED = re.compile(r"During handling of the above exception|The above exception was the direct cause")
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
    # It ended the process, whatever the exit code says.
    is_uncaught: bool = False
    # Python printed it and went on, as with "Exception ignored in".
    is_shutdown_noise: bool = False


def find_failure(tail: Sequence[tuple[int, str]]) -> Failure | None:
    """Find the gravest error among a log's last lines, given with their numbers; of equals, the last."""
    lines = [(number, text) for number, text in tail if text.strip()]
    bare = [PREFIX.sub("", text, count=1) for _, text in lines]
    failures = list[Failure]()
    # Where the open traceback starts, its outermost frame, and the line that introduced it.
    opening, first_frame, reason = None, "", ""
    for index, text in enumerate(bare):
        if text.startswith(TRACEBACK):
            before = bare[index - 1] if index else ""
            # The second of two chained tracebacks has the fate of the first.
            if not (CHAINED.match(before) and failures):
                reason = before
            opening, first_frame = index, "".join(bare[index + 1 : index + 2])
        elif opening is not None and not text.startswith(" "):
            # This line names the exception, whatever its class is called.
            is_noise = bool(AT_SHUTDOWN.match(reason))
            is_top = bool(TOP_FRAME.match(first_frame)) and not HANDLED.search(reason)
            is_uncaught = not is_noise and (is_top or _is_last(bare, index))
            failures.append(_failure(lines, index, is_uncaught, is_noise))
            opening = None
        elif ABORT.match(text):
            failures.append(_failure(lines, index, is_uncaught=True))
        elif EXCEPTION.match(text):
            # A deep traceback starts before the lines that we have.
            follows_frames = index > 0 and all(line.startswith(" ") for line in bare[:index])
            is_noise = index > 0 and bool(AT_SHUTDOWN.match(bare[index - 1]))
            failures.append(
                _failure(lines, index, not is_noise and (follows_frames or _is_last(bare, index)), is_noise)
            )
        elif COMPLAINT.match(text):
            failures.append(_failure(lines, index, is_uncaught=False))
    return max(failures, key=_gravity, default=None)


def _gravity(failure: Failure) -> tuple[bool, bool, int]:
    return failure.is_uncaught, not failure.is_shutdown_noise, failure.line


def _is_last(bare: Sequence[str], index: int) -> bool:
    """Whether nothing follows but the indented rest of the message."""
    return all(text.startswith(" ") for text in bare[index + 1 :])


def _failure(lines: Sequence[tuple[int, str]], index: int, is_uncaught: bool, is_noise: bool = False) -> Failure:
    number, message = lines[index]
    before = [text for _, text in lines[max(0, index - 3) : index]]
    frames = before if any('  File "' in text for text in before) else []
    after = [text for _, text in lines[index:][:EXCERPT_LINES]]
    return Failure(number, message, (*frames, *after), any(map(PEER_LOSS.search, after)), is_uncaught, is_noise)
