"""The files that `init` writes, and the JSON Schema of a suite."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from accuracy.suite.load import BUILT_IN, OWN_SUITE
from accuracy.suite.schema import SCHEMA, SuiteSpec
from accuracy.yamlfile import dump

HEADER = f"""\
# Record the truth with `accuracy update --reason "first baseline"`, then run `accuracy check`.
# Commit this file and groundtruth/. `accuracy init --schema` prints every key.
schema: {SCHEMA}
runs:
"""
COMMENTS = {
    "command": "An argument list; no shell reads it. Its standard output is the log, unless `logs` or `probe` is set.",
    "logs": "The files that it writes, one for each rank. What was there before a launch is never read.",
    "probe": "The probe reads the metrics inside the trainer, and checks its health.",
    "stop": "The trainer is stopped after the last of these steps.",
    "replicas": "All ranks must agree in these at every step.",
    "facts": "What proves that the intended mode ran.",
    "steps": "Exactly these steps must be logged, once each.",
    "combine": "equal: every rank logs the same loss. mean: each logs its own shard's.",
    "reports": "The ranks that log the metrics.",
    "limits": "The checked metrics. If training is not deterministic, `accuracy calibrate` measures limits.",
}
FOOTER = """\
    # env: {{SEED: 1}}
    # timeout: 3600

  # Another mode of the same training is compared with the same truth:
  # parallel:
  #   command: [torchrun, --nproc-per-node, 2, train.py]
  #   reference: {name}
"""


def starter_suite(name: str, keys: Mapping[str, Any]) -> str:
    lines = [f"  {name}:"]
    for key, value in keys.items():
        lines += [f"    # {COMMENTS[key]}"] if key in COMMENTS else []
        if key == "limits":
            lines += ["    limits:", *(f"      {_pair(metric, limit)}" for metric, limit in value.items())]
        else:
            lines.append(f"    {_pair(key, value)}")
    if "logs" not in keys:
        lines.append("    # logs: [out/rank*.log]   # Files to read instead, one for each rank.")
    return HEADER + "\n".join(lines) + "\n" + FOOTER.format(name=name)


def built_in_files() -> dict[Path, bytes]:
    """The built-in suite as it lies in a user's folder, with the suite file last."""
    scripts, truths = BUILT_IN.parent, BUILT_IN.parents[1] / "groundtruth"
    sources = [scripts / "common.sh", scripts / "recipes.sh", scripts / "run.sh", *sorted(scripts.glob("acc_*.sh"))]
    sources += sorted([*truths.glob("*.yaml"), *truths.glob("*.json.gz")])
    files = {Path(path.parent.name, path.name): path.read_bytes() for path in sources}
    files |= {
        Path("scripts", "matrix", path.name): _one_folder_up(path) for path in sorted(scripts.glob("matrix/*.yaml"))
    }
    return files | {OWN_SUITE: _one_folder_up(BUILT_IN)}


def _one_folder_up(path: Path) -> bytes:
    """Paths start at the suite's folder, and a user's suite file lies beside scripts/, not in it."""
    text = path.read_text(encoding="utf-8")
    for old, new in (": run.sh", ": scripts/run.sh"), (": matrix/", ": scripts/matrix/"), (": ../", ": "):
        text = text.replace(old, new)
    return text.replace("\nscripts: .\n", "\nscripts: scripts\n").encode()


def json_schema() -> str:
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(head | SuiteSpec.model_json_schema() | {"title": "An accuracy suite"}, indent=1) + "\n"


def _pair(key: str, value: Any) -> str:
    return dump({key: value}, one_line=True).strip()[1:-1]
