"""Turn a file, however it was saved, into blocks of whole lines in UTF-8, and refuse one that is past a limit."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import webencodings

from accuracy.errors import LogError

STDIN = Path("-")
MIB = 2**20
BLOCK_BYTES = MIB

# Each limit is far above real use. docs/reference/log-formats.md lists them.
MAX_LINE_BYTES = 16 * MIB
# A longer line is left out and reported, because reading a line's fields costs about a microsecond a byte.
MAX_ROW_BYTES = 64 * 1024
MAX_ROWS, MAX_COLUMNS = 20_000_000, 500
# A JSON document is held in memory whole, unlike everything else.
MAX_DOCUMENT_BYTES = 256 * MIB
MAX_UNPACKED_BYTES = 16 * 1024 * MIB
# Logs shrink 5 to 50 times. Past the first bytes, this ratio stops a gzip bomb long before its size would.
MAX_EXPANSION, EXPANSION_FROM_BYTES = 500, 64 * MIB

GZIP = b"\x1f\x8b"
# The first bytes of the files that we do not read, and what to do with each.
REFUSED_FORMATS = {
    b"PK\x03\x04": "it is a zip or Excel file. Unpack it, or export it as CSV",
    b"\xfd7zXZ": "it is packed with xz. Unpack it first",
    b"BZh91AY": "it is packed with bzip2. Unpack it first",
    b"\x28\xb5\x2f\xfd": "it is packed with zstd. Unpack it first",
    b"SQLite format": (
        "it is an SQLite database, as MLflow keeps since version 3.7. Export one run, and read that file:\n"
        "  sqlite3 -csv -header mlflow.db \"select step, key, iif(is_nan, 'nan', value) as value from metrics "
        "where run_uuid = 'RUN_ID' order by timestamp\" > run.csv\nMLflow shows the RUN_ID on the run's page"
    ),
}
# What word processors, web pages and Chinese keyboards put in place of plain characters.
LOOKALIKES = {"\ufeff": "", "\u200b": "", "\xa0": " ", "\u202f": " ", "\u2212": "-", "\uff1a": ":", "\uff0c": ","}


def read_blocks(path: Path) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked if they are gzip. `-` is standard input."""
    try:
        with nullcontext(cast(io.BufferedReader, sys.stdin.buffer)) if path == STDIN else path.open("rb") as file:
            start = file.peek(16)
            for magic, refusal in REFUSED_FORMATS.items():
                if start.startswith(magic):
                    raise LogError(refusal)
            yield from _gunzipped(file) if start.startswith(GZIP) else iter(lambda: file.read(BLOCK_BYTES), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise LogError(f"the gzip data is incomplete or corrupt ({error}). Copy the file again") from error
    except OSError as error:
        raise LogError(f"{error.strerror}. Check the path and its permissions") from error


def decoded(blocks: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """Decode as a browser does: by the byte order mark, or else as told. A byte that does not fit becomes U+FFFD."""
    codec = codecs.lookup(encoding or "utf-8")
    try:
        texts, _ = webencodings.iter_decode(blocks, webencodings.Encoding(codec.name, codec), errors="replace")
        for text in texts:
            if not text.isascii():
                for lookalike, plain in LOOKALIKES.items():
                    text = text.replace(lookalike, plain)
            # A log that was truncated while it was written has a hole of NUL bytes.
            yield (text.replace("\0", "") if "\0" in text else text).encode(errors="replace")
    except UnicodeError as error:
        raise LogError(f"it is not {codec.name} ({error}). Give another --encoding") from error


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield blocks that end where a line does. Only the last can lack its line end."""
    rest = b""
    for block in blocks:
        data = rest + block
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        first_end = min((end for end in (data.find(b"\n"), data.find(b"\r")) if end >= 0), default=len(data))
        if first_end > MAX_LINE_BYTES:
            raise LogError(f"a line is longer than the limit of {MAX_LINE_BYTES // MIB} MiB. Is this a log?")
        # A carriage return at the very end waits, since a line feed may follow it.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        rest = data[end:]
        if end:
            yield data[:end]
    if rest:
        yield rest


def numbered_lines(blocks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Only a line feed counts, as in an editor or grep: the redraws of a progress bar share a number."""
    number = 1
    for block in blocks:
        for line in io.StringIO(block.decode(errors="replace"), newline=""):
            yield number, line
            number += line.endswith("\n")


def _gunzipped(packed: io.BufferedReader) -> Iterator[bytes]:
    with gzip.open(packed) as file:
        while block := file.read(BLOCK_BYTES):
            limit = MAX_UNPACKED_BYTES
            if packed.seekable():
                limit = min(limit, max(EXPANSION_FROM_BYTES, MAX_EXPANSION * packed.tell()))
            if file.tell() > limit:
                raise LogError(
                    f"it unpacks past the limit of {MAX_UNPACKED_BYTES // 2**30} GiB or {MAX_EXPANSION} "
                    "times its size. If it is a real log, pipe it in: zcat FILE | accuracy parse -"
                )
            yield block
