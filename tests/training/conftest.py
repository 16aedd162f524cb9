import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, Outcome, read_report, trained_runs


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.training)


@pytest.fixture(scope="session")
def matrix(tmp_path_factory):
    """The main job on the built-in suite, in an environment that would mislead the launcher."""
    root, secret = tmp_path_factory.mktemp("matrix"), "never-upload-this"
    (root / "tmp").mkdir()
    hostile = {"TOKEN": secret, "CUDA_VISIBLE_DEVICES": "0", "PADDLE_NPROC_PER_NODE": "3", "TMPDIR": str(root / "tmp")}
    command = [ROOT / "scripts" / "nightly.sh", "--log-root", "logs", *(f"--task={run.name}" for run in trained_runs())]
    done = subprocess.run(command, cwd=root, env=os.environ | hostile, capture_output=True, text=True)
    logs = root / "logs" / "latest"
    outcome = Outcome(done.returncode, done.stdout, done.stderr, read_report(logs / "result.json"))
    return SimpleNamespace(root=root, logs=logs, secret=secret, outcome=outcome)


@pytest.fixture(scope="session")
def torch_python():
    """An interpreter with PyTorch, and with neither Paddle nor this package."""
    if named := os.environ.get("TORCH_PYTHON"):
        return Path(named)
    subprocess.run(ROOT / "scripts" / "setup_torch.sh", check=True)
    return ROOT / ".venv-torch" / "bin" / "python"
