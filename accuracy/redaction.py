"""Keep tokens, keys and passwords out of everything that we show or store.

A secret is found in three ways: by the name in front of it, by its own form, and by its value, once `remember_secrets`
has seen that value under a secret's name. No message has to think of this. All text for people leaves through
`errors.printable`, and all JSON through `redact_document`.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import Any

REDACTED = "<redacted>"
EXCERPT_WIDTH = 300

# ---- Names. They are matched in lower case, with underscores between their words.

PASSWORD_NAME = re.compile(
    r"(?:secret|password|passwd|passphrase|credentials?|authorization|apikey|key_id|secret_key_base"
    r"|(?:api|access|secret|private|auth|account|license|subscription|wandb)_key)(?:_\d+)?$"
)
TOKEN_NAME = re.compile(r"token(?:_\d+|_read|_write)?$")
# These may as well name a column or a method, so their value decides.
KEY_NAME = re.compile(r"_(?:key|auth|pass|pwd|pat|signature)$")
# A trainer's settings that end in the same words, such as `eos_token` and `json_key`.
HARMLESS_NAME = re.compile(
    r"(?:^|_)(?:(?:eos|bos|eod|eot|pad|unk|mask|sep|cls|stop|start|end|per|next|first|last|image|video|audio|special"
    r"|placeholder|initializer|prefix|suffix)_token"
    r"|(?:json|text|input|output|label|data|metric|sort|prompt|response|loss|step|cache)_key)$"
)

# ---- Values.

# No secret at all: a switch, an empty setting, a variable that a shell will fill in, or a mask.
NO_VALUE = re.compile(r"(?i)|true|false|none|null|yes|no|[01]|\$\{?\w+\}?|\$[({].*|<.*>?|\[.*|\*+|[-{(]")
# A count or a time, as in `max_token=512` and `time/token: 12ms`.
QUANTITY = re.compile(r"[-+]?\d{1,9}(?:\.\d+)?(?:e[-+]?\d+)?(?:[mu]?s|[kKM%])?")
COLUMN = re.compile(r"[A-Za-z]{1,15}\d?(?:[_/.][A-Za-z]{1,15}\d?)*")
# A value that is shorter, or is one ordinary word or number, would be found where it is no secret.
DISTINCTIVE = re.compile(r"(?![A-Za-z_-]{1,11}$|[\d.]{1,11}$).{6,}", re.DOTALL)
# A quoted line may end in the middle of a secret. This many characters of it are enough to know it.
RECOGNISABLE_LENGTH = 12

# ---- Text.

# A name with its value. Only the name is consumed, since a value may hold another pair, as in `--env=HF_TOKEN=abc`.
NAMED_VALUE = re.compile(
    r"""
    (?<![\w.-]) (?P<name> -{0,2} [A-Za-z_][\w.-]{0,80} )
    (?: \\?["']? [ \t]{0,80} (?: =>? | :(?!//) ) [ \t]{0,80}  # hf_token=abc, "hf_token": "abc", PaddleNLP's table
      | (?P<comma> \\?["'], [ ]{0,20} ) (?=\\?["'])           # ['--hf_token', 'abc']
      | [ ] \.{2,80} [ ]                                      # Megatron's table
      | [ ]{1,80} [|\u2502] [ ]{1,80} | [ ]{2,80} | \t        # Other tables
      | (?P<space> [ ] )                                      # --hf_token abc
    )
    (?= \\?" (?P<double> [^"\n]*? ) (?: \\?" | $ )
      | \\?' (?P<single> [^'\n]*? ) (?: \\?' | $ )
      | (?: (?i: bearer | basic | token ) [ ] )? (?P<bare> [^\s,"']{1,4096} )
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
# Secrets that are known by their own form. In each pattern, the group is the secret.
SECRET_FORMS = tuple(
    map(
        re.compile,
        [
            r"://[^/\s:@]{0,100}:([^/\s]{1,300})@",  # The password in a URL
            r"https?://([\w-]{16,300})@",  # A token in place of a user's name
            r"\bBearer ([\w.~+/=-]{16,})",
            r"\b(hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})",
            r"\b(sk-(?:proj-|ant-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}|xox[abprs]-[\w-]{20,}|wandb_v1_\w{30,})",
            r"\b(A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*)",  # AWS, Google, a JWT
        ],
    )
)

_known_values: set[str] = set()


def remember_secrets(arguments: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> None:
    """From now on, redact the secrets of this command line and these variables wherever they appear."""
    variables = (environment or {}).items()
    values = [value for name, value in [*variables, *_flag_values(arguments)] if is_secret(name, value)]
    for text in [*arguments, *(value for _, value in variables)]:
        values += [text[start:end] for start, end in _secrets_by_name_or_form(text)]
    # A report quotes single lines, so each line of a private key is a secret by itself.
    lines = [line.strip() for value in values for line in value.splitlines()]
    _known_values.update(filter(DISTINCTIVE.match, lines))


def is_secret(name: str, value: str) -> bool:
    """Whether a flag, variable or setting of this name holds a secret."""
    words = _words_of(name)
    if HARMLESS_NAME.search(words):
        return False
    if PASSWORD_NAME.search(words):
        is_likely = True
    elif TOKEN_NAME.search(words):
        is_likely = not QUANTITY.fullmatch(value)
    elif KEY_NAME.search(words):
        is_likely = not QUANTITY.fullmatch(value) and (name.isupper() or not COLUMN.fullmatch(value))
    else:
        return False
    # The path of a file that holds the secret, as in `--credentials ~/.aws/credentials`, is not the secret.
    is_path = "/" in value and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 (these never raise)
    return is_likely and not NO_VALUE.fullmatch(value) and not is_path


def redact_text(text: str) -> str:
    pieces, position = [], 0
    for start, end in sorted([*_secrets_by_name_or_form(text), *_secrets_by_value(text)]):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def excerpt_of(line: str, width: int = EXCERPT_WIDTH) -> str:
    """Shorten a line that we quote. It is redacted first, because a part of a secret may no longer look like one."""
    return redact_text(line)[:width]


def redact_value(name: str, value: str) -> str:
    return REDACTED if is_secret(name, value) else redact_text(value)


def redact_arguments(arguments: Sequence[str]) -> list[str]:
    """Redact a command line, in which a flag's value may be the next argument and may hold spaces."""
    secrets = {value for name, value in _flag_values(arguments) if is_secret(name, value)}
    redacted = []
    for argument in arguments:
        name, _, value = argument.partition("=")
        if argument in secrets:
            redacted.append(REDACTED)
        else:
            redacted.append(f"{name}={REDACTED}" if value in secrets else redact_text(argument))
    return redacted


def redact_document(document: Any) -> Any:
    """Redact every string of what is about to be written as JSON."""
    if isinstance(document, float):
        return document  # Nearly all of a result is the numbers of its curves.
    if isinstance(document, dict):
        return {key: redact_document(value) for key, value in document.items()}
    if isinstance(document, list | tuple):
        return list(map(redact_document, document))
    if isinstance(document, PurePath):
        return redact_text(str(document))
    return redact_text(document) if isinstance(document, str) else document


@lru_cache(maxsize=4096)
def _words_of(name: str) -> str:
    """`--api-key`, `API_KEY` and `apiKey` all end in `api_key`."""
    return re.sub(r"[-.]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _flag_values(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each name and value of `--name value`, `--name=value` and `name=value`."""
    for argument, following in zip(arguments, [*arguments[1:], "--"], strict=False):
        name, equals, value = argument.partition("=")
        if equals and " " not in name:
            yield name, value
        elif argument.startswith("-") and not following.startswith("--"):
            yield argument, following


@lru_cache(maxsize=1024)
def _secrets_by_name_or_form(text: str) -> Sequence[tuple[int, int]]:
    """Return where each starts and ends. The runs of a report repeat the same few strings."""
    spans = []
    for match in NAMED_VALUE.finditer(text):
        name, quoting = match["name"], match.lastgroup or "bare"
        if match["space"] and not name.startswith("-"):
            continue  # These are two words of a sentence.
        start, end = match.span(quoting)
        value = match[quoting]
        if quoting == "bare":
            # What closes the call or the sentence is no part of the value, and neither is the rest of a URL.
            value = re.split(r"&(?=\w+=)", value)[0].rstrip(")]};.`")
            end = start + len(value)
        # In a list, the next item is a value only after a flag, or in a tuple such as `('hf_token', 'abc')`.
        is_pair = not match["comma"] or name.startswith("-") or text.endswith(("('", '("'), 0, match.start())
        if is_pair and not value.startswith("--") and is_secret(name, value):
            spans.append((start, end))
    for form in SECRET_FORMS:
        spans += [match.span(1) for match in form.finditer(text) if not NO_VALUE.fullmatch(match[1])]
    return spans


def _secrets_by_value(text: str) -> Iterator[tuple[int, int]]:
    for value in _known_values:
        for match in re.finditer(re.escape(value), text) if value in text else ():
            yield match.span()
        start = text.rfind(value[:RECOGNISABLE_LENGTH])
        if start >= 0 and value.startswith(text[start:].removesuffix("...")):
            yield start, len(text)


remember_secrets(environment=os.environ)
