"""One line of a console log -> its fields. They are found by name, never by position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from accuracy.parsing import vocabulary as words
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import GARBLED, NUMBER, style_of
from accuracy.parsing.sheet import Layout

# A clock or a date is matched only to be passed over. A digit inside a word, as in `top-1`, is no number.
TOKEN = re.compile(
    r"(?<![\w.])(?:\d{1,4}:\d\d:\d\d(?:[.,]\d{1,9})?|\d{4}[-/]\d\d[-/]\d\d"
    rf"|(?<![A-Za-z]-)(?P<number>{NUMBER.pattern})(?!(?<=[A-Za-z])(?!ms\b)\w)"
    r"(?P<total> ?/ {0,20}\d[\d,]{0,20}(?<!,))?)",
    re.ASCII,
)
LABEL_BYTES = 120
# Read backwards from a number: what joins it to its name, then the name.
REVERSED_LABEL = re.compile(r"(?P<joint>[\s:='\"\[(]*)(?P<label>(?:\)[^()]{0,30}\()?(?:[\w/@. ]|(?<=\w)-(?=\w))*)")
GARBLED_END = re.compile(r"[\w%#\[]|[.,+-]\d|\.\.(?!\.)|\xef\xbf\xbd", re.ASCII)
LIST_GOES_ON = re.compile(r",? +[-+]?\.?\d")
MULTIPLE = re.compile(r"[kKMBGT]\b")
FIRST_FIELD = re.compile(r"(?i)step|iter|batch|epoch|loss")
LOSS_WITHOUT_NUMBER = re.compile(r"(?i)\bloss(?: is)?['\"]? ?[:=]")
DECORATION = re.compile(f"{words.COLOUR.pattern}|{words.WRAPPER.pattern}", re.ASCII)


@dataclass(frozen=True)
class Field:
    name: str
    number: str
    style: int
    # Offsets in the text that was read: of the label, and of the number.
    label_start: int
    start: int
    end: int


@dataclass(frozen=True)
class Line:
    fields: dict[str, Field]
    layout: Layout
    has_step: bool
    has_loss: bool
    # Evaluation, a summary or a dump of settings.
    is_other: bool


def undecorate(raw: str) -> tuple[str, list[int]]:
    """Return a line without colours and tensor wrappers, and where each remaining character was."""
    pieces, origins, start = [], list[int](), 0
    for begin, end in [*(match.span() for match in DECORATION.finditer(raw)), (len(raw), len(raw))]:
        pieces.append(raw[start:begin])
        origins += range(start, begin)
        start = end
    return "".join(pieces), origins


def read_line(text: str, options: Options, ends_in_colour: bool = False) -> Line | None:
    """Return nothing for a line with neither a step nor a loss. A colour code shows that a number is whole."""
    start, end = _message_span(text)
    found = list(_fields(text, start, end, options))
    steps = [field for field in found if options.may_be_step(field.name)]
    losses = [field for field in found if options.may_be_loss(field.name)]
    if not steps and not losses:
        return None
    fields = {field.name: field for field in found if field.name not in words.IGNORED}
    # A name that comes twice is two lines run together.
    repeats = len({field.name for field in [*steps, *losses]}) < len({*steps, *losses})
    lost_loss = not losses and not options.loss and bool(LOSS_WITHOUT_NUMBER.search(text, start))
    is_open = found[-1].end == len(text.rstrip("eE+-")) and not ends_in_colour
    layout = Layout(
        skeleton=re.sub(r"\s", "", TOKEN.sub("#", text[found[0].label_start : end])),
        open_field=found[-1].name if is_open else None,
        garbled=repeats or lost_loss,
    )
    is_other = _is_other(text, start, [*steps, *losses], losses, options)
    return Line(_rank_prefix(text, found[0].label_start) | fields, layout, bool(steps), bool(losses), is_other)


def _message_span(text: str) -> tuple[int, int]:
    """Leave out the logger's prefix, and a progress bar on either side: its count is not the row's step."""
    edges = [0, *(edge for bar in words.INTRUSION.finditer(text) for edge in bar.span()), len(text)]
    parts = list(zip(edges[::2], edges[1::2], strict=True))
    start, end = next((part for part in reversed(parts) if "loss" in text[slice(*part)].lower()), parts[-1])
    first = FIRST_FIELD.search(text, start, end)
    prefixes = words.PREFIX.finditer(text, start, first.start() if first else end)
    return max((prefix.end() for prefix in prefixes), default=start), end


def _fields(text: str, start: int, end: int, options: Options) -> Iterator[Field]:
    previous, position = "", start
    for token in TOKEN.finditer(text, start, end):
        gap = text[max(position, token.start() - LABEL_BYTES) : token.start()]
        joint, label = (part[::-1] for part in REVERSED_LABEL.findall(gap[::-1])[0])
        name = _name(label, position > start and len(joint + label) == len(gap), options)
        if token["number"] and token["number"][-1].isalpha() and _is_a_word(text, token.end(), joint, name, options):
            continue
        if not name and previous == "epoch" and token["total"]:
            name = "batch"  # `Epoch: [3] [20/500]`
        if token["number"] and name and (style := _style(text, token, joint, name, options)) is not None:
            yield Field(name, token["number"], style, token.start() - len(joint + label), *token.span("number"))
        previous, position = name, token.end()


def _name(label: str, follows_number: bool, options: Options) -> str:
    parts = label.rpartition(". ")[2].split()
    if follows_number and parts and (label[0] != " " or (len(parts) > 1 and words.UNIT.match(parts[0]))):
        del parts[0]  # The unit of the number before.
    if len(parts) > 1 and parts[-1] in ("is", "was", "of"):
        del parts[-1]
    # A counter may follow other words, as in `finished step 3`. A loss may not: `aux loss` is another loss.
    for skip in range(len(parts)):
        name = words.column_name(" ".join(parts[skip:]))
        is_setting = skip and words.NOT_A_COUNTER.match(parts[skip - 1].lower())
        if name in (options.step, options.loss) and not skip:
            return name
        if (name in words.COUNTERS or name in ("lr", options.step)) and not is_setting:
            return name
    name = words.column_name(" ".join(parts))
    return name if name[:1].isalpha() else ""


def _is_a_word(text: str, end: int, joint: str, name: str, options: Options) -> bool:
    """As `nan` is in `number of nan iterations`."""
    return not joint.strip() and not options.may_be_loss(name) and name not in words.NAMES and text[end:][:1] == " "


def _style(text: str, token: re.Match[str], joint: str, name: str, options: Options) -> int | None:
    """Return None for a number that is not the field's whole value. For a step or a loss, that is damage."""
    number, end = token["number"], token.end()
    in_list = "[" in joint and bool(LIST_GOES_ON.match(text, end))
    if options.may_be_loss(name):
        may_have_decimal_comma = "," in number and "." not in number
        return GARBLED if in_list or may_have_decimal_comma or GARBLED_END.match(text, end) else style_of(number)
    if options.may_be_step(name):
        return GARBLED if text[end : end + 1].isalnum() and text[end].isascii() else style_of(number)
    is_partial = in_list or MULTIPLE.match(text, end) or re.match(r"[.,]\d|[eE][-+]?$", text[end : end + 3])
    return None if is_partial else style_of(number)


def _is_other(text: str, start: int, keys: list[Field], losses: list[Field], options: Options) -> bool:
    if words.NOT_TRAINING.search(text, start) or (not options.loss and words.ESTIMATE.search(text)):
        return True
    if options.loss and words.NOT_A_LOSS.search(options.loss):
        return False  # The user asked for the evaluation.
    heading = text[start : min(field.start for field in keys)]
    first_value = next((token.start() for token in TOKEN.finditer(heading) if token["number"]), len(heading))
    first_key = min(keys, key=lambda field: field.start)
    labels = [heading[:first_value], text[first_key.label_start : first_key.start]]
    if losses:
        labels.append(re.split(r"\d", text[start : losses[0].start])[-1])
    return any(map(words.OTHER_LABEL.search, labels))


def _rank_prefix(text: str, end: int) -> dict[str, Field]:
    match = words.RANK_PREFIX.search(text, 0, end + 1)
    if not match or not match.lastindex:
        return {}
    start, stop = match.span(match.lastindex)
    return {"rank": Field("rank", text[start:stop], 0, start, start, stop)}
