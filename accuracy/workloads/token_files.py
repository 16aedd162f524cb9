"""Read a tokenized corpus in any of the three forms that PaddleNLP has had."""

import struct
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from accuracy.workloads.errors import InputError, require

# All tokens in one flat array, and the length of each document.
Documents = tuple[NDArray[Any], NDArray[Any]]

# An .idx file starts with this, a version, the code of the tokens' type, and the numbers of sentences and documents.
INDEX_HEADER = struct.Struct("<9sQBQQ")
INDEX_MAGIC = b"MMIDIDX\x00\x00"
TOKEN_TYPES = {1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 8: "uint16", 9: "uint32", 10: "uint64"}


def read_token_files(folder: Path) -> Documents:
    """A folder may hold one corpus in several forms; the first form that is there is read."""
    forms: dict[str, Callable[[Path], Documents]] = {"*_ids.npy": _pair, "*_ids.npz": _archive, "*.idx": _indexed}
    pattern = next((pattern for pattern in forms if any(folder.glob(pattern))), None)
    found = sorted(folder.glob(pattern)) if pattern else []
    if pattern is None or len(found) != 1:
        raise InputError(
            f"--input_dir {folder} must be a folder with one corpus: <prefix>_ids.npy and <prefix>_idx.npz, "
            f"or <prefix>_ids.npz, or <prefix>.bin and <prefix>.idx; "
            f"found {', '.join(path.name for path in found) or 'none'}. Leave the flag out for the seeded corpus."
        )
    try:
        stream, lengths = forms[pattern](found[0])
    except (OSError, EOFError, LookupError, TypeError, ValueError, struct.error, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read the corpus of {found[0]}: {error}. Write its files again.") from error
    require(
        stream.ndim == 1 and stream.dtype.kind in "iu" and lengths.sum() == len(stream),
        f"the corpus of {found[0]} lists {lengths.sum()} tokens, but holds {stream.dtype} values of shape "
        f"{stream.shape}. Use an index and a flat array of integer ids that were written together.",
    )
    return stream, lengths


def _pair(ids: Path) -> Documents:
    with np.load(ids.with_name(ids.name.removesuffix("_ids.npy") + "_idx.npz")) as index:
        return np.load(ids, mmap_mode="r"), index["lens"]


def _archive(path: Path) -> Documents:
    with np.load(path) as arrays:
        return arrays["ids"], arrays["lens"]


def _indexed(index: Path) -> Documents:
    """After its header, the index has each sentence's length and offset, and then each document's first sentence."""
    content = index.read_bytes()
    magic, version, type_code, sentences, documents = INDEX_HEADER.unpack_from(content)
    if magic != INDEX_MAGIC or version != 1 or type_code not in TOKEN_TYPES:
        raise ValueError("it is no index of integer tokens as PaddleNLP writes it with --data_impl mmap")
    sizes = np.frombuffer(content, "<i4", sentences, INDEX_HEADER.size)
    first_sentences = np.frombuffer(content, "<i8", documents, INDEX_HEADER.size + (4 + 8) * sentences)
    starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])[first_sentences]
    return np.memmap(index.with_suffix(".bin"), TOKEN_TYPES[type_code], mode="r"), np.diff(starts)
