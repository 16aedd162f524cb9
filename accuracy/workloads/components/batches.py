"""How PaddleNLP packs records into rows and pads rows into a batch, for the truth to record."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from paddlenlp.data import DataCollatorForSeq2Seq, default_data_collator
from paddlenlp.datasets.zero_padding_dataset import ZeroPaddingIterableDataset, ZeroPaddingMapDataset
from paddlenlp.transformers.bert.tokenizer import BertTokenizer

# The first two fill a row exactly, and greedy packing puts the last into an earlier row.
LENGTHS, ROW = (2, 4, 3, 5, 1), 6
Record = dict[str, Any]


def facts() -> dict[str, object]:
    packed = {
        "packed": ZeroPaddingMapDataset(_records(), None, ROW),
        "packed_stream": ZeroPaddingIterableDataset(_records(), None, ROW),
        "packed_greedily": ZeroPaddingMapDataset(_records(), None, ROW, greedy_zero_padding=True),
        "packed_stream_greedily": ZeroPaddingIterableDataset(_records(), None, ROW, greedy_zero_padding=True),
        "packed_preferences": ZeroPaddingMapDataset(_preferences(), None, ROW),
    }
    with_ends = [
        record | {"attn_mask_startend_row_indices": [len(record["labels"])] * len(record["labels"])}
        for record in _records()
    ]
    # A collator gets the dataset's own records, and must leave them as they are for the next epoch.
    seen_before = _records()
    _collator("right")(seen_before)
    padded = {
        "padded_again": _collator("right")(seen_before[:3]),
        "padded_right": _collator("right", return_attention_mask=True)(_records()[:3]),
        "padded_left": _collator("left", return_attention_mask=True, pad_to_multiple_of=3)(_records()[:3]),
        "padded_packs": _collator("right", return_attention_mask=True)(list(packed["packed"])[:2]),
        "padded_packs_left": _collator("left", return_attention_mask=True)(list(packed["packed"])[:2]),
        "padded_packs_with_ends": _collator("right")(list(ZeroPaddingMapDataset(with_ends, None, ROW))[:2]),
    }
    described = {name: " / ".join(map(_describe, rows)) for name, rows in packed.items()}
    described |= {name: _describe(batch) for name, batch in padded.items()}
    for kind in "pd", "np":
        stacked = default_data_collator([{"label_ids": np.arange(2), "weight": 0.5, "length": 2}] * 2, kind)
        described[f"stacked_{kind}"] = " ".join(f"{name} {stacked[name].dtype}" for name in sorted(stacked))
    return {f"sampler.{name}": text for name, text in described.items()}


def _records() -> list[Record]:
    records = []
    for number, length in enumerate(LENGTHS, 1):
        tokens = list(range(10 * number, 10 * number + length))
        records.append({"input_ids": tokens, "labels": [*tokens[1:], 9], "position_ids": list(range(length))})
    return records


def _preferences() -> list[Record]:
    """KTO's indices are three positions in the record, and then whether the answer is desirable."""
    return [
        {
            "input_ids": record["input_ids"],
            "response_0_labels": record["labels"],
            "response_1_labels": record["labels"][::-1],
            "response_indexs": [0, 1, len(record["labels"]), number % 2],
        }
        for number, record in enumerate(_records())
    ]


def _collator(side: str, **options: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        vocabulary = Path(folder, "vocab.txt")
        vocabulary.write_text("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\n")
        tokenizer = BertTokenizer(str(vocabulary), padding_side=side)
    return DataCollatorForSeq2Seq(tokenizer, return_tensors="np", **options)


def _describe(fields: Mapping[str, Iterable[Any]]) -> str:
    """As in `input_ids 10+11 labels 11+9`."""
    return " ".join(f"{name} {'+'.join(map(str, np.array(fields[name], np.int64).ravel()))}" for name in sorted(fields))
