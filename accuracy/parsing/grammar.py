"""Find the fields of one line of a console log. A field is known by its name, never by its position."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from accuracy.parsing import vocabulary as words
from accuracy.parsing.draft import BAR_COUNT, BAR_TOTAL, COUNT, LOCAL_RANK, OUTER_COUNT, Bar, Kind, Layout, ParsedLine
from accuracy.parsing.model import Options
from accuracy.parsing.numbers import NO_NUMBER, NUMBER, plain
from accuracy.parsing.text import MAX_ROW_BYTES
from accuracy.parsing.vocabulary import Marker

TOKEN = re.compile(
    # A clock, a date and a scale in a name, as in `lr(1e-3):`, are matched only to be passed over.
    r"(?<![\w.])(?:\d{1,4}:\d{2,4}:\d{2,4}(?:[.,]\d{1,9})?|\d{3,4}[-/]\d{2,4}[-/]\d{2,4}"
    # A digit inside a word, as in `top-1`, is no number, and neither is the `inf` of `info`.
    r"|(?<![A-Za-z]-)(?!(?<=\w\()[\d.e-]{1,12}\)['\"]? ?[:=])"
    rf"(?P<number>{NUMBER.pattern})(?!(?<=[A-Za-z])(?!ms\b)\w)"
    r"(?P<total> ?/ {0,20}(?:\d[\d,]{0,20}(?<!,)(?:\.\d{1,99})?|nan\b))?)",
    re.ASCII,
)
LABEL_LENGTH = 120
# Read backwards from a number: what joins it to its name, then the name.
REVERSED_LABEL = re.compile(
    r"(?P<joint>[\s:='\"\[(]*)(?P<label>(?:\)[^()]{0,30}\()?(?:[\w/@. ]|(?<=\w)-(?=\w))*)", re.ASCII
)
# What shows that a number goes on, as in `1.2.3`, `6.8x9`, `1e`, `2.5k`, `1_000` or `1.2 e-3`. A whole word does not.
NUMBER_GOES_ON = re.compile(
    r"[A-Za-z](?![A-Za-z])|[\d_%#\[^]|[.,+'\xb7\uff0e\ufffd-]\d|\.\.(?!\.)| ?[x*\xd7] ?10| [eE][-+]\d", re.ASCII
)
SPACED_THOUSAND = re.compile(r" \d{3}(?:\.\d|$|[,|])")
LIST_GOES_ON = re.compile(r",? +[-+]?\.?\d")
PARTIAL_METRIC = re.compile(r"[kKMBGT]\b|[.,]\d|[eE][-+]?$| ?[x*\xd7] ?10[\^\u207b]")
FIRST_FIELD = re.compile(r"(?i)step|iter|batch|epoch|loss")
# Where a loss should follow: after a colon, or in place of a word that says that there is none.
LOSS_LABEL = re.compile(
    r"(?i)loss\w{0,20}(?: is)?(?=['\"]? ?[:=]| {1,9}(?:none\b|null\b|n/a\b|-{2}|[*#?<]))", flags=re.ASCII
)
DECORATION = re.compile(f"{words.COLOUR.pattern}|{words.WRAPPER.pattern}", re.ASCII)


@dataclass(frozen=True)
class Field:
    # Empty for a whole number that has no name.
    name: str
    number: str
    # Offsets in the line: of the label, and of the number.
    label_start: int
    start: int
    end: int


@dataclass(frozen=True)
class Message:
    """The part of a line that the trainer wrote."""

    start: int
    end: int
    # The tqdm bar whose description or brackets it is.
    bar: re.Match[str] | None = None
    in_brackets: bool = False


def read_line(raw: str, options: Options) -> ParsedLine:
    if len(raw) > MAX_ROW_BYTES:
        return ParsedLine(Kind.TOO_LONG if "loss" in raw.lower() else Kind.NOISE)
    text = DECORATION.sub("", raw)
    if words.STATEMENT.search(text):
        return ParsedLine(Kind.STATEMENT)
    text = words.UNDECODED_JOINT.sub(": ", text)
    for cue, rewrites in words.REWRITES:
        if cue.search(text):
            for phrase, respelling in rewrites.items():
                text = re.sub(phrase, respelling, text, flags=re.ASCII)
    # A colour code at the end shows that the last number is whole.
    line = _read_fields(text, options, is_closed=raw[-1:] != text[-1:])
    if line.kind == Kind.ROW and (line.layout.bar or any(map(options.may_be_step, line.fields))):
        return line

    markers = [] if line.kind == Kind.ROW else _markers_of(text.rstrip())
    if markers and (line.kind != Kind.EVALUATION or Marker.RESUME in markers):
        return ParsedLine(markers=tuple(markers))
    is_heading = line.kind == Kind.NOISE and words.EVALUATION_HEADING.search(text)
    hints = {Marker.EVALUATION_HEADING: is_heading, Marker.EPOCH_MENTION: words.EPOCH_NUMBER.search(text)}
    return replace(line, markers=tuple(marker for marker, found in hints.items() if found))


def message_of(line: str) -> str:
    """Return a line without its colours, and without what a logger or launcher put in front."""
    text = words.COLOUR.sub("", line)
    text = text[_message(text).start :]
    for _ in "node", "rank":
        if rank := words.RANK_PREFIX.match(text):
            text = text[rank.end() :].removeprefix(":")
    return text


def _markers_of(text: str) -> list[Marker]:
    return [marker for marker, pattern in words.MARKERS.items() if pattern.search(text)]


def _read_fields(text: str, options: Options, is_closed: bool) -> ParsedLine:
    message = _message(text)
    found = list(_fields(text, message, options))
    named = [field for field in found if field.name]
    named = sorted([*named, *_losses_without_a_number(text, message, named, options)], key=lambda field: field.start)
    steps = [field for field in named if options.may_be_step(field.name)]
    losses = [field for field in named if options.may_be_loss(field.name)]
    fields = {field.name: field.number for field in named if field.name not in words.IGNORED}
    # In `Epoch: 0 [20/500] Batch (t): 0.5`, the second `batch` is a time.
    fields |= {field.name: field.number for field in reversed(steps)}
    labels = [re.sub(r"\W", "", text[field.label_start : field.start]) or field.name for field in steps]
    if not losses and any(words.EVALUATION_NAME.search(name) and "loss" in name for name in fields):
        return ParsedLine(Kind.EVALUATION)
    if not steps and not losses:
        return ParsedLine()
    if _is_not_training(text, message, named, options) or options.is_run_summary(fields):
        return ParsedLine(Kind.EVALUATION if losses else Kind.NOISE)

    ranks, ranks_end = _rank_prefixes(text, named[0].label_start)
    bar, bar_fields = _bar(text, message)
    if losses and not steps:
        fields |= bar_fields | _unnamed_counts(text, found, ranks_end, losses[0])
    layout = Layout(
        template=_template(text[named[0].label_start : message.end]),
        loss_end=len(_template(text[named[0].label_start : losses[0].end])) if losses else 0,
        first_two_names=tuple(field.name for field in named if field.name != "rank")[:2],
        final_field=named[-1].name if named[-1].end == len(text.rstrip("eE+-")) and not is_closed else None,
        # A loss that comes twice, or a step twice in the same words, is two lines run together.
        is_garbled=len({field.name for field in losses}) < len(losses) or len(set(labels)) < len(labels),
        bar=bar,
        is_fallback=message.in_brackets or bool(words.FALLBACK.search(text)),
    )
    if "rank" in fields:
        ranks = {}
    return ParsedLine(Kind.ROW if losses else Kind.NO_LOSS, ranks | fields, layout)


def _message(text: str) -> Message:
    """Leave out the logger's prefix, and a bar that shares the line. A bar's own loss is the last resort."""
    bars = list(words.OTHER_WRITER.finditer(text))
    starts, ends = [0, *(bar.end() for bar in bars)], [*(bar.start() for bar in bars), len(text)]
    for index in reversed(range(len(starts))):
        start, end = starts[index], ends[index]
        if "loss" in text[start:end].lower():
            # tqdm puts a colon between its description and the bar.
            describes = index < len(bars) and bars[index]["postfix"] and text[start:end].rstrip().endswith(":")
            return Message(_after_prefix(text, start, end), end, bars[index] if describes else None)
    for index in reversed(range(len(bars))):
        if "loss" in (bars[index]["postfix"] or "").lower():
            start = _after_prefix(text, starts[index], ends[index])
            return Message(start, bars[index].end("postfix"), bars[index], in_brackets=True)
    return Message(_after_prefix(text, starts[-1], len(text)), len(text))


def _after_prefix(text: str, start: int, end: int) -> int:
    first = FIRST_FIELD.search(text, start, end)
    return max(
        (prefix.end() for prefix in words.PREFIX.finditer(text, start, first.start() if first else end)), default=start
    )


def _fields(text: str, message: Message, options: Options) -> Iterator[Field]:
    previous, position = "", message.start
    for token in TOKEN.finditer(text, message.start, message.end):
        gap = text[max(position, token.start() - LABEL_LENGTH) : token.start()]
        joint, label = _label_at_end(gap)
        follows_number = position > message.start and len(joint + label) == len(gap)
        name = _name(label, follows_number, options)
        if token["number"] and token["number"][-1].isalpha() and _is_a_word(text, token.end(), joint, name, options):
            continue
        if not name and previous == "epoch" and token["total"]:
            name = "batch"  # `Epoch: [3] [20/500]`
        # The bar itself, between its description and its brackets, holds no field.
        in_bar = message.bar and message.bar.start() <= token.start() <= message.bar.start("postfix")
        if token["number"] and not in_bar and (number := _whole_number(text, token, joint, name, options)):
            yield Field(name, number, token.start() - len(joint + label), *token.span("number"))
        previous, position = name, token.end()


def _label_at_end(text: str) -> tuple[str, str]:
    """Return the joint and the label with which a text ends: `: ` and `lm loss`."""
    joint, label = REVERSED_LABEL.findall(text[::-1])[0]
    return joint[::-1], label[::-1]


def _name(label: str, follows_number: bool, options: Options) -> str:
    parts = label.rpartition(". ")[2].split()
    if follows_number and parts and not label.startswith(" "):
        # What is glued to the number before is its unit, as in `31ms`, unless it is a name: `0.5lr: 0.1`.
        if len(parts) > 1 or words.column_name(parts[0]) not in (*words.NAMES, *words.LOSSES):
            del parts[0]
    elif follows_number and len(parts) > 1 and words.UNIT.match(parts[0]):
        del parts[0]
    if len(parts) > 1 and parts[-1] in ("is", "was", "of"):
        del parts[-1]
    # A counter may follow other words, as in `finished step 3`. A loss may not: `aux loss` is another loss.
    for skip in range(len(parts)):
        name = words.column_name(" ".join(parts[skip:]))
        if skip == 0 and name in (options.step, options.loss):
            return name
        is_setting = skip > 0 and words.NOT_A_COUNTER.match(parts[skip - 1].lower())
        if (name in words.COUNTERS or name in ("lr", options.step)) and not is_setting:
            return name
    name = words.column_name(" ".join(parts))
    return name if name[:1].isalpha() else ""


def _is_a_word(text: str, end: int, joint: str, name: str, options: Options) -> bool:
    """As `nan` is in `number of nan iterations`."""
    return not joint.strip() and not options.may_be_loss(name) and name not in words.NAMES and text[end:][:1] == " "


def _whole_number(text: str, token: re.Match[str], joint: str, name: str, options: Options) -> str | None:
    """A number that is only a part of the field's value is damage in a step or a loss, and left out elsewhere."""
    number, end = token["number"], token.end()
    if not name:
        return number if number.isdigit() and not re.match(r"(?!th\b)[\w%.]", text[end : end + 3]) else None
    in_list = "[" in joint and LIST_GOES_ON.match(text, end)
    if options.may_be_loss(name):
        # `2,345` and `2 345` may be one number or two.
        is_ambiguous = "." not in number and ("," in number or SPACED_THOUSAND.match(text, end))
        return NO_NUMBER if in_list or is_ambiguous or NUMBER_GOES_ON.match(text, end) else plain(number)
    if options.may_be_step(name):
        return NO_NUMBER if re.match(r"\d|[A-Za-z](?![A-Za-z])", text[end : end + 2]) else plain(number)
    return None if in_list or PARTIAL_METRIC.match(text[end : end + 8]) else plain(number)


def _losses_without_a_number(text: str, message: Message, fields: Sequence[Field], options: Options) -> Iterator[Field]:
    """Find each loss that is named and has no number, as in `loss: None`."""
    names = {field.name for field in fields}
    for match in LOSS_LABEL.finditer(text, message.start, message.end):
        front = text[max(message.start, match.start() - LABEL_LENGTH) : match.end()]
        # The label starts after the number before it.
        label = re.split(r"\b\d[\d.e]*|\b(?:nan|inf)\b", _label_at_end(front)[1])[-1]
        name = _name(label, False, options)
        is_label = any(field.label_start <= match.start() < field.start for field in fields)
        if options.may_be_loss(name) and name not in names and not is_label:
            names.add(name)
            yield Field(name, NO_NUMBER, match.end() - len(label), match.end(), match.end())


def _is_not_training(text: str, message: Message, fields: Sequence[Field], options: Options) -> bool:
    """Whether a label in front of the line's numbers, of its first step or loss, or of its loss, rules it out."""
    start = message.start
    if words.NOT_TRAINING.search(text, start) or (not options.loss and words.ESTIMATE.search(text)):
        return True
    if options.loss and words.NOT_A_LOSS.search(options.loss):
        return False  # The user asked for the evaluation.
    first_key = next(field for field in fields if options.may_be_step(field.name) or options.may_be_loss(field.name))
    first_number = next((token for token in TOKEN.finditer(text, start, first_key.start) if token["number"]), None)
    labels = [
        text[start : first_number.start() if first_number else first_key.start],
        text[first_key.label_start : first_key.start],
    ]
    loss = next((field for field in fields if options.may_be_loss(field.name)), None)
    if loss:
        labels.append(re.split(r"\d", text[start : loss.start])[-1])
        if _has_evaluation_label(text, start, loss.start, fields):
            return True
    return any(map(words.EVALUATION_OR_SUMMARY.search, labels))


def _has_evaluation_label(text: str, start: int, end: int, fields: Sequence[Field]) -> bool:
    """The word in `val acc: 0.5` or `val: 2.5` names one metric. That in `validation 3/10` names the line."""
    metrics = [field for field in fields if "_" in field.name or not field.number.isdigit()]
    return any(
        not any(field.label_start <= word.start() < field.start for field in metrics)
        for word in words.EVALUATION_LABEL.finditer(text, start, end)
    )


def _unnamed_counts(text: str, fields: Sequence[Field], start: int, loss: Field) -> dict[str, str]:
    """Take the last two bare numbers in front of the loss, or one behind it as in `loss: 2.3 [ 64/60000]`."""
    bare = [field for field in fields if not field.name and field.start >= start]
    counts = [field.number for field in bare if field.start < loss.start]
    if not counts:
        counts = [field.number for field in bare if re.match(r"/ {0,9}\d+\]", text[field.end : field.end + 30])]
    return dict(zip([COUNT, OUTER_COUNT], reversed(counts), strict=False))


def _bar(text: str, message: Message) -> tuple[Bar | None, dict[str, str]]:
    if message.bar:
        count = message.bar["count"] or message.bar["open_count"] or ""
        return Bar.TQDM, {BAR_COUNT: count} if NUMBER.fullmatch(count) else {}
    if keras := words.KERAS_BAR.search(text):
        totals = {BAR_TOTAL: keras["total"]} if keras["total"].isdigit() else {}
        return Bar.KERAS_RUNNING if keras["eta"] else Bar.KERAS, {BAR_COUNT: keras["count"], **totals}
    return None, {}


def _rank_prefixes(text: str, end: int) -> tuple[dict[str, str], int]:
    """Return the rank in front of a line, and where it ends. Under `srun --label`, torchrun's local rank follows."""
    outer = words.RANK_PREFIX.search(text, 0, end + 1)
    if not outer:
        return {}, 0
    ranks = {"rank": outer[outer.lastindex or 0]}
    if inner := words.RANK_PREFIX.match(text, outer.end()):
        return ranks | {LOCAL_RANK: inner[inner.lastindex or 0]}, inner.end()
    return ranks, outer.end()


def _template(text: str) -> str:
    return re.sub(r"\s", "", TOKEN.sub("#", text))
