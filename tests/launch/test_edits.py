import base64
import hashlib
import os
from pathlib import Path

import pytest
from toy_logs import files, rows

from accuracy.launch.edits import edit_notices

SOURCE = b"scale = 1\n"


@pytest.fixture
def packages():
    """A Paddle of one file, as pip leaves it."""
    folder = Path("venv/lib/python3.11/site-packages").absolute()
    (folder / "paddle").mkdir(parents=True)
    (folder / "paddle/clip.py").write_bytes(SOURCE)
    digest = base64.urlsafe_b64encode(hashlib.sha256(SOURCE).digest()).rstrip(b"=").decode()
    record = folder / "paddlepaddle-3.3.1.dist-info/RECORD"
    record.parent.mkdir()
    record.write_text(f"paddle/clip.py,sha256={digest},{len(SOURCE)}\npaddlepaddle-3.3.1.dist-info/RECORD,,\n")
    os.utime(record, (1, 1))
    return folder


def test_a_file_that_was_only_touched_is_no_edit(packages):
    assert list(edit_notices([{"paddlepaddle": "3.3.1", "paddle_path": str(packages / "paddle")}])) == []


def test_the_packages_of_a_trainer_are_found_by_its_python(packages):
    (packages / "paddle/clip.py").write_text("scale = 2\n")
    (notice,) = edit_notices([{"paddlepaddle": "3.3.1", "python_path": "venv/bin/python"}] * 2)
    assert notice.endswith("paddle/clip.py.")


def test_a_copy_of_paddle_is_named():
    Path("copy/paddle").mkdir(parents=True)
    (notice,) = edit_notices([{"paddlepaddle": "3.3.1", "paddle_path": "copy/paddle"}])
    assert "not installed by pip" in notice


def test_a_check_says_that_the_source_was_edited(gate, cli, packages):
    gate()
    files(a=f"env paddlepaddle=3.3.1\nenv paddle_path={packages}/paddle\n{rows()}")
    assert "edited" not in cli("check").out.replace(str(Path.cwd()), "")
    (packages / "paddle/clip.py").write_text("scale = 2\n")
    assert "The source of paddlepaddle was edited after it was installed: paddle/clip.py." in cli("check").text
