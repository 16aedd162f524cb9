"""How PaddleNLP cuts tokenized documents into samples for pretraining, and blends corpora, for the truth to record."""

import contextlib
import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from paddlenlp.data.causal_dataset import build_train_valid_test_datasets
from paddlenlp.data.indexed_dataset import MMapIndexedDatasetBuilder

# A sample lies inside some of these documents, and reaches over several of the others.
LENGTHS, SAMPLE_LENGTH = (7, 1, 2, 9, 3, 5, 8, 4, 6, 5), 3
# The samples for training take more than one epoch.
SAMPLES = {"training": 14, "validation": 3, "test": 2}


def facts() -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        first, second = _write(Path(folder, "first"), 100), _write(Path(folder, "second"), 300)
        orders: dict[str, object] = {}
        for name, sources in {"corpus": [first], "blended": ["3", first, "1", second]}.items():
            splits = build_train_valid_test_datasets(
                sources, "mmap", "6,2,2", list(SAMPLES.values()), SAMPLE_LENGTH, 5, True, data_cache_path=folder
            )
            orders |= {f"sampler.{name}_{use}": _describe(split) for use, split in zip(SAMPLES, splits, strict=True)}
        return orders


def _write(prefix: Path, first_token: int) -> str:
    """Each token tells its document and its place in it."""
    builder = MMapIndexedDatasetBuilder(f"{prefix}.bin", np.uint16)
    for number, length in enumerate(LENGTHS):
        builder.add_item(first_token + 10 * number + np.arange(length))
        builder.end_document()
    builder.finalize(f"{prefix}.idx")
    return str(prefix)


def _describe(dataset: Any) -> str:
    return " ".join("+".join(map(str, dataset[index]["text"])) for index in range(len(dataset)))
