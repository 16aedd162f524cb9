import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

PATCHES = sorted(
    f"{path.parent.name}.{path.stem}"
    for folder in ("cpu", "corrections")
    for path in (ROOT / "accuracy" / "workloads" / folder).glob("[a-z]*.py")
)
ON_AN_UNKNOWN_PADDLE = """
import importlib, inspect, sys
modules = [importlib.import_module(f"accuracy.workloads.{name}") for name in sys.argv[1:]]
inspect.getsource = lambda target: "def rewritten(): ..."
for module in modules:
    try:
        module.install(*[None for _ in inspect.signature(module.install).parameters])
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("part", "ranks", "primitives"),
    [
        ("joined", 2, "world_address"),
        (
            "dygraph",
            4,
            "subgroups all_reduce reduce_scatter send_recv c_identity c_concat c_split all_gather device_moves",
        ),
        ("static", 2, "static_reduce_scatter"),
        ("legacy", 2, "matmul tril sqrt maximum sum gelu ring"),
    ],
)
def test_each_stand_in_meets_its_primitives_definition(part, ranks, primitives):
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo",
        "PADDLE_DISTRI_BACKEND": "gloo",
        "FLAGS_tcp_store_using_libuv": "0",
        "FLAGS_enable_pir_api": str(int(part != "legacy")),
    }
    launch = [sys.executable, "-m", "paddle.distributed.launch", "--host", "127.0.0.1", "--nproc_per_node", str(ranks)]
    done = subprocess.run(
        [*launch, Path(__file__).with_name("stand_ins.py"), part], env=environment, capture_output=True
    )
    logs = [Path(f"log/workerlog.{rank}").read_text() for rank in range(ranks)]
    assert done.returncode == 0, "\n".join(logs)
    assert [re.findall(r"checked (\w+)", log) for log in logs] == [primitives.split()] * ranks


def test_each_patch_stops_on_a_paddle_that_it_does_not_recognise():
    done = subprocess.run([sys.executable, "-c", ON_AN_UNKNOWN_PADDLE, *PATCHES], capture_output=True, text=True)
    blamed = re.findall(r"no longer contains .* Adapt .*/(\w+)/(\w+)\.py", done.stdout)
    # The Trainer's stand-in is made of the others, so the first of those stops it.
    expected = [name.replace("trainer_groups", "collectives") for name in PATCHES]
    assert [".".join(pair) for pair in blamed] == expected, done.stderr
