"""Two launchers on the loopback device, as two machines; and the GPU preset, on CPU."""

import math
import os
import socket
import subprocess
from pathlib import Path

from support import ROOT

from accuracy.parsing.log import read_log


def test_dp_across_two_nodes(cli):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        master = f"127.0.0.1:{probe.getsockname()[1]}"
    shared = {
        "ACCURACY_NNODES": "2",
        "ACCURACY_MASTER": master,
        "ACCURACY_HOST": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    nodes = [
        subprocess.Popen(
            ROOT / "scripts" / "acc_dp_dygraph.sh",
            env=os.environ | shared | {"ACCURACY_NODE_RANK": node, "ACCURACY_LOG_DIR": f"node{node}/acc_dp_dygraph"},
        )
        for node in "01"
    ]
    try:
        assert [node.wait(300) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    assert cli("check", "--task", "acc_dp_dygraph", "--logs", "node0", "--logs", "node1").code == 0
    assert cli("check", "--task", "acc_dp_dygraph", "--logs", "node0").code == 3


def test_two_steps_of_the_full_size_model_on_cpu(cli):
    flags = ["--max_steps", "2", "--global_batch_size", "1", "--report_shards", "0"]
    quick = {"MKL_CBWR": "AUTO", "OMP_NUM_THREADS": "2"}
    subprocess.run([ROOT / "scripts" / "run.sh", "acc_full_single", *flags], env=os.environ | quick, check=True)
    path = Path("logs/manual/acc_full_single/workerlog.0")
    table = read_log(path).table
    assert table["tokens"].tolist() == [1024] * 2
    assert abs(table["loss"].iloc[0] - math.log(50304)) < 0.5
    assert "wrong_device" in cli("check", "--task", "acc_full_single", "--logs", "logs/manual").kinds("acc_full_single")
