"""Keep tokens, keys and passwords out of what we store and show. A secret is known by its name."""

import re
from collections.abc import Sequence

REDACTED = "<redacted>"
SECRET_NAME = re.compile(
    r"(?:token|secret|password|passwd|passphrase|credentials?|apikey|authorization|(?<=[_.-])(?:key|key[_-]id|auth))$",
    re.IGNORECASE,
)
# A trainer's settings that end in the same words, such as `eos_token` or `json_key`.
HARMLESS_NAME = re.compile(
    r"(?:^|[_.-])(?:(?:eos|bos|eod|pad|unk|mask|sep|cls|stop|start|end|per|next|first|last|image)[_-]token"
    r"|(?:json|text|input|output|label|data|metric|sort|prompt|response|loss|step)[_-]key)$",
    re.IGNORECASE,
)
# The forms `--hf_token abc`, `hf_token=abc` and `'hf_token': 'abc'`. Only the name is consumed, since a value
# may hold another assignment, as in `--env=HF_TOKEN=abc`.
ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?:--(?P<flag>[\w.-]{1,80}) +(?!-)|(?P<name>[\w.-]{1,80})["']?(?: ?= ?|: ))"""
    r"""(?=(?P<value>"[^"]*"|'[^']*'|(?:Bearer )?[^\s,]+))"""
)
PASSWORD_IN_URL = re.compile(r"(?<=://)[^/\s@]{1,300}(?=@)")


def is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name)) and not HARMLESS_NAME.search(name)


def redact_text(text: str) -> str:
    """Redact the secrets in a line of a log or a message."""
    text = PASSWORD_IN_URL.sub(REDACTED, text)
    for found in reversed(list(ASSIGNMENT.finditer(text))):
        if is_secret(found["flag"] or found["name"]):
            text = text[: found.start("value")] + REDACTED + text[found.end("value") :]
    return text


def redact_value(name: str, value: str) -> str:
    return REDACTED if value and is_secret(name) else redact_text(value)


def redact_arguments(arguments: Sequence[str]) -> list[str]:
    """Redact a command line, in which a flag's value may be the next argument."""
    redacted, previous = [], ""
    for argument in arguments:
        is_value = previous.startswith("-") and "=" not in previous and not argument.startswith("--")
        name, equals, value = argument.partition("=")
        if is_value and is_secret(previous):
            redacted.append(REDACTED)
        else:
            redacted.append(redact_text(name) + equals + redact_value(name, value))
        previous = argument
    return redacted
