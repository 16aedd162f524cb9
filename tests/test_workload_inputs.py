"""The trainer's flags and data, which need no Paddle."""

import numpy as np
import pytest

from accuracy.workloads.data import IGNORED_LABEL, Corpus
from accuracy.workloads.errors import InputError
from accuracy.workloads.flags import parse_flags


def corpus(*argv):
    flags = parse_flags(list(map(str, argv)))
    return Corpus(flags.recipe, flags.shape.vocab_size)


def write_tokens(folder, ids, lens):
    np.save(folder / "a_ids.npy", np.array(ids))
    if lens is not None:
        np.savez(folder / "a_idx.npz", lens=lens)


def test_labels_are_the_next_tokens_and_end_of_text_inputs_are_masked(tmp_path):
    write_tokens(tmp_path, [1, 2, 9, 3, 4, 5, 9, 6, 9], [3, 4, 2])
    batch = corpus("--input_dir", tmp_path, "--max_seq_len", 4, "--global_batch_size", 1).training_batch(1)
    assert batch.inputs.tolist() == [[1, 2, 9, 3]]
    assert batch.labels.tolist() == [[2, 9, IGNORED_LABEL, 4]]
    assert batch.tokens == 3


def test_the_single_archive_of_2021_gives_the_same_batches(tmp_path):
    ids, lens = np.arange(400) % 100, [100] * 4
    write_tokens(tmp_path, ids, lens)
    (tmp_path / "old").mkdir()
    np.savez(tmp_path / "old" / "train.data.json_ids.npz", ids=ids.astype("uint16"), lens=lens)
    old, new = corpus("--input_dir", tmp_path / "old"), corpus("--input_dir", tmp_path)
    assert (old.digest(), old.end_of_text) == (new.digest(), 99)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a_ids.npz": b""}, "cannot read"),
        ({"a_ids.npz": b"PK\x03\x04 cut short"}, "cannot read"),
        ({"a.idx": b"", "a.bin": b"12"}, "cannot read"),
        ({"a.idx": b"TNTIDX" + bytes(60), "a.bin": b"12"}, "--data_impl mmap"),
        ({"a.bin": b"12"}, "found none"),
        ({"a_ids.npz": b"", "b_ids.npz": b""}, "found a_ids.npz, b_ids.npz"),
    ],
)
def test_a_damaged_or_ambiguous_corpus_is_an_error(tmp_path, files, said):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=said):
        corpus("--input_dir", tmp_path)


@pytest.mark.parametrize(
    ("argv", "ranks", "route", "idle"),
    [
        ("--micro_batch_size 4", 2, "dygraph", []),
        ("--graph static --sharding_degree 1 --dp_degree 1 --use_sharding false", 1, "static_single", []),
        ("--graph static --mp_degree 2 --use_sharding true --sharding_degree 1", 2, "static_auto", ["use_sharding"]),
        ("--graph static --sharding_degree 2 --use_sharding false", 2, "static_auto", ["sharding_degree"]),
        ("--sharding_stage 3", 1, "dygraph", ["sharding_stage"]),
        ("--sharding_stage 3 --sharding_degree 2 --use_sharding true", 2, "group_sharded", []),
    ],
)
def test_the_flags_of_2021_are_taken_and_idle_ones_named(monkeypatch, argv, ranks, route, idle):
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", str(ranks))
    mode = parse_flags(argv.split()).mode
    assert (mode.ranks, mode.route, list(dict(mode.idle_flags()))) == (ranks, route, idle)


def test_corrections_add_up_and_can_be_taken_out_again():
    flags = parse_flags(["--corrections", "a,b", "--uncorrected", "b", "--corrections", "c,a"])
    assert flags.mode.corrections == ("a", "c")


def test_uneven_masks_give_every_split_unequal_shares():
    batches = [corpus("--uneven_masks").training_batch(step) for step in range(1, 21)]
    counts = np.array([[micro.tokens for micro in batch.split(4)] for batch in batches])
    assert counts.min() > 0
    assert np.median(counts.max(axis=1) / counts.min(axis=1)) > 1.5


def test_the_digest_follows_the_data_and_not_the_length_of_the_run():
    assert corpus().digest() == corpus("--max_steps", 5).digest() != corpus("--seed", 1).digest()


@pytest.mark.parametrize(
    ("ids", "lens", "said"),
    [
        (range(200), None, "cannot read"),
        (range(200), [150], "lists 150 tokens"),
        ([0.5] * 200, [200], "float64"),
        (range(100), [100], "too few"),
        ([1000] * 200, [200], "Set --vocab_size"),
    ],
)
def test_bad_token_files_are_errors(tmp_path, ids, lens, said):
    write_tokens(tmp_path, ids, lens)
    with pytest.raises(InputError, match=said):
        corpus("--input_dir", tmp_path).digest()


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["--input_dir", "nowhere"], "found none"),
        (["--model_name_or_path", "gpt2-en"], "never downloaded"),
        (["--dp_degree", 3], "multiple of"),
        (["--mp_degree", 0], "must be 1 or more"),
        (["--max_lr", "nan"], "must be 0 or more"),
        (["--sequence_parallel", "true"], "needs --mp_degree"),
        (["--graph", "static", "--pp_degree", 2], "needs --graph dygraph"),
        (["--graph", "static", "--use_recompute", "true"], "needs --graph dygraph"),
        (["--graph", "static", "--parallel_api", "fleet", "--dp_degree", 2, "--mp_degree", 2], "degrees combine only"),
        (["--mp_degree", 2, "--grad_clip_style", "per_tensor"], "global norm or not at all"),
        (["--sep_degree", 2, "--padded_rows"], "takes no attention mask"),
        (["--graph", "static", "--dp_degree", 2, "--pause_after", 3], "single-card"),
        (["--pp_degree", 2, "--sharding_degree", 2, "--use_sharding", "--sharding_stage", 2], "takes no pipeline"),
        (["--overlap_parameters"], "needs sharding stage 1 or 2"),
        (["--graph", "static", "--micro_batch_size", 4], "does not accumulate"),
        (["--max_position_embeddings", 32], "32 positions"),
        (["--pp_degree", 2, "--virtual_pp_degree", 2], "needs --pp_degree above 2"),
    ],
)
def test_flags_that_cannot_be_honoured_are_errors(argv, said):
    with pytest.raises(InputError, match=said):
        corpus(*argv)


@pytest.mark.parametrize(("word", "dropout"), [("true", 0), ("YES", 0), ("1", 0), ("False", 0.1), ("no", 0.1)])
def test_check_accuracy_turns_off_dropout_evaluation_and_saving(word, dropout):
    flags = parse_flags(["--check_accuracy", word])
    assert flags.recipe.hidden_dropout_prob == flags.recipe.attention_probs_dropout_prob == dropout
    assert bool(flags.loop.eval_freq) == bool(flags.loop.save_steps) == bool(dropout)
