"""The same table from every way of saving a log, from every kind of table, and a refusal past each limit."""

import gzip
import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import accuracy_process

from accuracy import api
from accuracy.errors import LogError, UsageError
from accuracy.parsing import text
from accuracy.parsing.log import read_log
from accuracy.yamlfile import read_document


def prefixed(prefix):
    return lambda log: "".join(prefix + line for line in log.splitlines(keepends=True)).encode()


def coloured(escape):
    return lambda log: re.sub(r"(: )(\S+)(,|\n)", rf"\1{escape}[1;32m\2{escape}[0m\3", log).encode()


SAVED = {
    "plain": str.encode,
    "CRLF": lambda log: log.replace("\n", "\r\n").encode(),
    "CR": lambda log: log.replace("\n", "\r").encode(),
    "BOM": lambda log: log.encode("utf-8-sig"),
    "UTF-16": lambda log: log.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda log: log.encode("utf-16-be"),
    "GBK": lambda log: f"开始训练\n{log}".replace(": ", "\uff1a").encode("gbk"),
    "NUL": lambda log: log.replace("\n", "\n\0\0").encode(),
    "gzip": lambda log: gzip.compress(log.encode()),
    "no final newline": lambda log: log.rstrip("\n").encode(),
}
CONSOLE = {
    "progress bar": prefixed("\r  5%|#   | 7/140 [00:01<00:20, 6.5it/s]\r 10%|## | 14/140 [00:02<00:19, loss=9.9]"),
    "colour": coloured("\x1b"),
    "colour with no escape": coloured(""),
    "colour spelt out": coloured("^["),
    "CI": prefixed("2026-01-05T02:00:11.1234567Z "),
    "Jenkins": prefixed("[2026-01-05T02:00:11.123Z] "),
    "Slurm": prefixed(" 3: "),
    "torchrun": prefixed("[rank3]:"),
    "Compose": prefixed("trainer-1  | "),
    "Kubernetes": prefixed("2026-01-05T02:00:11.123456789Z stdout F "),
}


def lines(pattern, header=""):
    return lambda rows: header + "".join(pattern.format(*row) + "\n" for row in rows)


WRITERS = {
    "log": lines("global step {}, loss: {}, lr: 1.0e-03"),
    "log ending in the loss": lines("step: {}, loss: {}"),
    "CSV": lines("{},{}", "Step,LOSS\n"),
    "CSV with a title and gaps": lines('"{}","{}",x\n,,\n', 'Run 7, loss\n\n"step","train/loss",note\n'),
    "TSV": lines("{1}\t{0}", "train_loss\tglobal_step\n"),
    "semicolons": lambda rows: lines("{};{}", "step;loss\n")(rows).replace(".", ","),
    "long CSV": lines("{0},train/loss,{1}\n{0},eval/loss,9.5", "step,tag,value\n"),
    "TensorBoard CSV": lines("1767578411.5,{},{}", "Wall time,Step,Value\n"),
    "step loss": lines("{} {}", "# seed 1\n"),
    "JSON Lines": lines('{{"step": {0}, "train": {{"loss": {1}}}}}\n{{"step": {0}, "loss": 9.5, "split": "val"}}'),
    "Docker JSON": lines('{{"log": "step {} loss {}\\n", "stream": "stdout"}}\n{{"log": "ok"}}'),
    "Trainer state": lambda rows: json.dumps(
        {"log_history": [{"step": s, "loss": float(x)} for s, x in rows]}, indent=1
    ),
    "golden": lambda rows: json.dumps({"lm loss": {"values": {s: float(x) for s, x in rows}}}, indent=1),
}
CASES = [(writer, form) for writer in WRITERS for form in SAVED if form != "GBK" or writer.startswith("log")]
CASES += [(writer, form) for writer in WRITERS if writer.startswith("log") for form in CONSOLE]


@st.composite
def curves(draw):
    steps = sorted(draw(st.sets(st.integers(0, 10**9), min_size=1, max_size=8)))
    style = draw(st.sampled_from([".4f", ".9f", ".6E"]))
    return [(step, format(draw(st.floats(-1e6, 1e6, width=32)), style)) for step in steps]


@pytest.mark.parametrize(("writer", "form"), CASES)
@settings(max_examples=6)
@given(rows=curves())
def test_write_then_parse_is_the_identity(writer, form, rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        path.write_bytes((SAVED | CONSOLE)[form](WRITERS[writer](rows)))
        log = read_log(path)
    assert list(zip(log.table["step"], log.table["loss"], strict=True)) == [(s, float(x)) for s, x in rows]
    assert (log.damaged, log.segment_lines) == ((), (1,))


@given(st.lists(st.from_regex(r"[-+]?[0-9]{1,3}(\.[0-9]{0,18})?([eE][-+]?[0-9]{1,2})?", fullmatch=True), min_size=1))
def test_bulk_conversion_rounds_as_python_does(numbers):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "log").write_text("".join(f"step {s}, loss {x}, lr 1\n" for s, x in enumerate(numbers)))
        assert read_log(Path(folder, "log")).table["loss"].tolist() == list(map(float, numbers))


def test_a_short_last_number_is_cut_only_if_the_others_show_a_fixed_width(parsed):
    assert parsed("step,loss\n1,2.25\n2,1.75\n3,1.5").rows["loss"].tolist() == [2.25, 1.75, 1.5]
    assert [damage.line for damage in parsed("step,loss\n1,2.20\n2,1.75\n3,1.5").damaged] == [4]


@pytest.mark.parametrize("size", [41, 64, 97])
def test_blocks_may_end_anywhere(parsed, monkeypatch, size):
    tensor = "Tensor(shape=[1], dtype=float32, place=Place(cpu), stop_gradient=False,\r\n       [{}.5])"
    content = "".join(f"step {s}, loss: {tensor.format(s)}\r\n训练\r\n" for s in range(40))
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    table = parsed(gzip.compress(content.encode("utf-16"))).table
    assert table["loss"].tolist() == [step + 0.5 for step in range(40)]
    assert table["line"].tolist() == list(range(1, 120, 3))


def test_standard_input_and_our_own_csv(write):
    log = "step 1 loss 2.50 lr 1.0e-03\nstep 2 loss 2.40 lr 2.0e-03\nstep 1 loss 2.30 lr 1.0e-03\n"
    outcome = accuracy_process("accuracy", "parse", "-", "--csv", input=log)
    assert outcome.out == "step,loss,segment,line,lr\n1,2.50,1,1,1.0e-03\n2,2.40,1,2,2.0e-03\n1,2.30,2,3,1.0e-03\n"
    assert api.parse(write(outcome.out))["segment"].tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('step,loss\n1,"2,345"\n2,"1,234"\n', "may mark decimals or thousands"),
        ("step,loss,loss\n1,2.5,3.5\n", "two columns are called 'loss'"),
        ('{"log_history": [{"loss": 2.5, "st', "not valid JSON"),
        ('{"loss": {"values": {"1": 2.5, "1": 3.5}}}', "has two values"),
        ('{"a": ' * 100_000, "nested too deeply"),
        (gzip.compress(b"step 1 loss 2.5\n" * 99)[:-9], "gzip data is incomplete"),
        (b"PK\x03\x04", "export it as CSV"),
    ],
    ids=range(7),
)
def test_what_is_ambiguous_or_cut_is_refused_with_its_cause(parsed, content, said):
    with pytest.raises(LogError, match=said):
        parsed(content)


@pytest.mark.parametrize(
    "content",
    [
        "step,loss\n1,2.5\n2,2,4\n3,2.3\n",
        "step,loss\n1,2.5\n2,oops\n3,2.3\n",
        '{"step": 1, "loss": 2.5}\n\n{"step": 2, "lo\n{"step": 3, "loss": 2.3}\n',
        '{"step": 1, "loss": 2.5}\n\n{"step": 2, "loss": null}\n{"step": 3, "loss": 2.3}\n',
    ],
)
def test_a_bad_row_of_a_table_is_reported(parsed, content):
    log = parsed(content)
    assert (log.table["step"].tolist(), [damage.line for damage in log.damaged]) == ([1, 3], [3])


def test_tensorboard_events(tmp_path):
    pytest.importorskip("tensorboard")
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    writer = EventFileWriter(str(tmp_path / "run"))
    for step in 1, 2, 3:
        for tag, value in ("train/loss", step / 4), ("eval/loss", 9.5), ("train/learning_rate", 0.5):
            writer.add_event(Event(step=step, summary={"value": [{"tag": tag, "simple_value": value}]}))
    writer.close()
    (path,) = (tmp_path / "run").iterdir()
    assert api.parse(path)[["step", "loss", "lr"]].to_numpy().tolist() == [[s, s / 4, 0.5] for s in (1, 2, 3)]
    assert api.compare(tmp_path / "run", path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(LogError, match="incomplete, corrupt"):
        read_log(path)


@pytest.mark.parametrize(
    ("limit", "content", "said"),
    [
        ("text.MAX_LINE_BYTES", "x" * 101, "a line is longer"),
        ("draft.MAX_ROWS", "step 1 loss 2.5\n" * 101, "rows"),
        ("draft.MAX_ROWS", "step,loss\n" + "1,2.5\n" * 101, "rows"),
        ("records.MAX_DOCUMENT_BYTES", json.dumps([{"loss": 2.5}] * 20), "of JSON"),
        ("text.MAX_UNPACKED_BYTES", gzip.compress(b"\n" * 101), "unpacks past"),
        ("text.EXPANSION_FROM_BYTES", gzip.compress(b"\0" * 10**6), "unpacks past"),
    ],
    ids=range(6),
)
def test_each_limit_refuses(parsed, monkeypatch, limit, content, said):
    parsed(content)
    monkeypatch.setattr(f"accuracy.parsing.{limit}", 100)
    with pytest.raises(LogError, match=said):
        parsed(content)


def test_a_line_too_long_for_the_grammar_is_reported(parsed):
    assert "too long to be a row: line 1" in parsed(f"step 1 loss 2.5 {'x' * text.MAX_ROW_BYTES}\n").notes[0]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize("content", [f"a: {'[' * 40}{']' * 40}", BOMB, "a: &a [*a]"], ids=["deep", "bomb", "loop"])
def test_yaml_past_its_limits_is_refused(write, content):
    with pytest.raises(UsageError, match="the limit of"):
        read_document(write(content), 1)


PIECES = ["step", "loss", "epoch", "rank", " ", ":", ",", ";", "\t", "\n", "\r", "1", "2.5", "nan", "e", "-", '"', "é"]
PIECES += ["{", "}", "[", "]", "(", "\x1b[0m", "step 1 loss 2.5\n", "step,loss\n", '{"loss": ', "fact a=", "\0"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gives_a_verdict_and_never_a_crash(pieces):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        path.write_bytes("".join(pieces).encode())
        comparison = api.compare(path, path)
    assert comparison.max_abs_diff == 0 if comparison else comparison.report
