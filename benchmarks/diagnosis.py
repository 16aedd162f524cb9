"""How often the diagnosis names the right stage of a planted fault, when the logs say less. Exits 1 over 5% wrong.

    accuracy faults --json faults.json
    python benchmarks/diagnosis.py faults.json [MORE.json]...

Nothing is trained here. The logs of each numeric fault, and of its run without the fault, are written again as
Hugging Face's Trainer prints them: the loss of the whole batch, the gradient norm and the learning rate.
`accuracy compare` then judges the two.
"""

import contextlib
import io
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy import api
from accuracy.cli.main import main as accuracy

MOST_WRONG = 0.05
# The format of the loss, the gradient norm and the learning rate.
PRINTINGS = {
    "Nine digits": (".9f", ".9f", ".5e"),
    "Loss to four decimals, as transformers 4 prints": (".4f", ".9f", ".5e"),
    "Four decimals": (".4f", ".4f", ".3e"),
    "Four significant digits, as transformers 5 prints": (".4g", ".4g", ".4g"),
}


def whole_batch(folder: Path) -> pd.DataFrame | None:
    """Return the first rank's rows with the mean loss of the ranks that log one, or None if a column is lacking."""
    tables = []
    for path in sorted(folder.glob("workerlog.*")):
        with contextlib.suppress(api.AccuracyError):
            tables.append(api.parse(path))
    if not tables or not {"grad_norm", "lr"} <= set(tables[0]) or len({len(table) for table in tables}) > 1:
        return None
    return tables[0].assign(loss=np.mean([table["loss"] for table in tables], axis=0))


def write_as_trainer(rows: pd.DataFrame, formats: tuple[str, str, str], path: Path) -> Path:
    loss, norm, rate = formats
    lines = (
        f"{{'loss': '{row.loss:{loss}}', 'grad_norm': '{row.grad_norm:{norm}}', 'learning_rate': '{row.lr:{rate}}'}}\n"
        for row in rows.itertuples()
    )
    path.write_text("".join(lines))
    return path


def score(expected: Path, actual: Path, right_stage: str) -> tuple[str, str | None]:
    report = expected.with_name("result.json")
    options = ["--rtol", "1e-6", "--metric", "grad_norm", "--metric", "lr", "--json", str(report)]
    with contextlib.redirect_stdout(io.StringIO()):
        accuracy(["compare", str(expected), str(actual), *options])
    (run,) = json.loads(report.read_text())["runs"]
    if run["verdict"] != "regression":
        return "no regression", None
    if run["stage"] is None:
        return "cannot tell", None
    return "right" if run["stage"] == right_stage else "wrong", run["stage"]


def main(reports: list[Path]) -> int:
    proofs = [json.loads(report.read_text()) for report in reports]
    by_name = {}
    for proof in proofs:
        for fault in proof["faults"]:
            sides = [whole_batch(Path(folder, fault["run"])) for folder in (proof["log_dir"], fault["log_dir"])]
            if fault["expected_stage"] and all(side is not None for side in sides):
                by_name[fault["name"]] = fault, *sides
    faults = list(by_name.values())
    columns, is_missed = ("right", "cannot tell", "wrong", "no regression"), False
    print(f"| {len(faults)} faults |", " | ".join(columns), "|")
    print("|---" * 5 + "|")
    for name, formats in PRINTINGS.items():
        counts, wrong = Counter[str](), []
        for fault, unplanted, planted in faults:
            with tempfile.TemporaryDirectory() as folder:
                expected = write_as_trainer(unplanted, formats, Path(folder, "expected.log"))
                actual = write_as_trainer(planted, formats, Path(folder, "actual.log"))
                result, stage = score(expected, actual, fault["expected_stage"])
            counts[result] += 1
            if result == "wrong":
                wrong.append(f"{fault['name']} was called {stage}")
        print(f"| {name} |", " | ".join(str(counts[column]) for column in columns), "|", "; ".join(wrong))
        is_missed = is_missed or counts["wrong"] > MOST_WRONG * len(faults)
    return 1 if is_missed else 0


if __name__ == "__main__":
    sys.exit(main(list(map(Path, sys.argv[1:]))))
