"""A file as people save it -> blocks of whole UTF-8 lines."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from accuracy.errors import LogError
from accuracy.parsing import limits

STDIN = Path("-")
BLOCK_BYTES = 2 * limits.MIB
# UTF-32 comes first, because its mark starts with UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
ARCHIVES = {b"PK\x03\x04": "zip or Excel", b"\xfd7zXZ": "xz", b"BZh91AY": "bzip2", b"\x28\xb5\x2f\xfd": "zstd"}
LOOKALIKES = {"\ufeff": "", "\u200b": "", "\xa0": " ", "\u202f": " ", "\u2212": "-", "\uff1a": ":", "\uff0c": ","}
# Paddle prints a tensor's value on a line of its own.
TENSOR_BREAKS = (b"stop_gradient=True,\n", b"stop_gradient=False,\n")
BROKEN_TENSOR = re.compile(rb"(?:stop_gradient=(?:True|False),\n {2}[^\n]*?){1,20}(?<!True,)(?<!False,)\n")


def read_blocks(path: Path) -> Iterator[bytes]:
    """Yield a file's bytes, without gzip and with UTF-16 turned into UTF-8. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as file:
            blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
            first = next(blocks, b"")
            for magic, kind in ARCHIVES.items():
                if first.startswith(magic):
                    raise LogError(f"this is a {kind} file. Unpack it, or export it as CSV")
            whole = chain([first], blocks)
            yield from _narrowed(_gunzipped(whole) if first.startswith(b"\x1f\x8b") else whole)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise LogError(f"the gzip data is cut or corrupt ({error}). Copy the file again") from error
    except OSError as error:
        raise LogError(f"{error.strerror}. Check the path and its permissions") from error


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield clean blocks that end where a line does. Only the last can lack its line end."""
    rest = b""
    for block in blocks:
        data = rest + (block.replace(b"\0", b"") if b"\0" in block else block)
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        first_end = min((end for end in (data.find(b"\n"), data.find(b"\r")) if end >= 0), default=len(data))
        if first_end > limits.LINE_BYTES:
            raise LogError(f"a line is longer than the limit of {limits.LINE_BYTES // limits.MIB} MiB. Is this a log?")
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        while data.endswith(TENSOR_BREAKS, 0, end) and len(data) - end < limits.ROW_BYTES:
            end = data.rfind(b"\n", 0, end - 1) + 1
        rest = data[end:]
        if end:
            yield _clean(data[:end])
    if rest:
        yield _clean(rest)


def numbered_lines(blocks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Only a line feed counts, as in an editor or grep: the redraws of a progress bar share a number."""
    number = 1
    for block in blocks:
        for line in io.StringIO(block.decode(errors="replace"), newline=""):
            yield number, line
            number += line.endswith("\n")


def decode(data: bytes) -> str:
    for encoding in "utf-8", "gbk":
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode(errors="replace")


def _clean(block: bytes) -> bytes:
    if not block.isascii():
        text = decode(block)
        for lookalike, plain in LOOKALIKES.items():
            text = text.replace(lookalike, plain)
        block = text.encode()
    if b"stop_gradient=" in block:
        # The line feeds move behind the row, so that later lines keep their numbers.
        ended = block if block.endswith(b"\n") else block + b"\n"
        block = BROKEN_TENSOR.sub(lambda row: row[0].replace(b"\n", b"") + b"\n" * row[0].count(b"\n"), ended)
    return block


def _narrowed(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 with no mark needs nothing here: without its NUL bytes, its ASCII is ASCII."""
    first = next(blocks, b"")
    encoding = next((name for mark, name in MARKS.items() if first.startswith(mark)), None)
    whole = chain([first], blocks)
    yield from map(str.encode, codecs.iterdecode(whole, encoding, "replace")) if encoding else whole


class _Counted:
    """Blocks as a file for gzip, which cannot seek back in a pipe."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._current = blocks, io.BytesIO()
        self.size = 0

    def read(self, size: int) -> bytes:
        data = self._current.read(size)
        if len(data) < size:
            self._current = io.BytesIO(next(self._blocks, b""))
            data += self._current.read(size - len(data))
        self.size += len(data)
        return data

    def seek(self, offset: int) -> int:
        raise io.UnsupportedOperation


def _gunzipped(blocks: Iterator[bytes]) -> Iterator[bytes]:
    packed, size = _Counted(blocks), 0
    with gzip.GzipFile(fileobj=packed, mode="rb") as file:
        while block := file.read(BLOCK_BYTES):
            size += len(block)
            if size > min(limits.DECOMPRESSED_BYTES, max(limits.EXPANSION_FROM_BYTES, limits.EXPANSION * packed.size)):
                raise LogError(
                    f"it unpacks past the limit of {limits.DECOMPRESSED_BYTES // 2**30} GiB or {limits.EXPANSION} "
                    "times its size. If it is a real log, pipe it in: zcat FILE | accuracy parse -"
                )
            yield block
