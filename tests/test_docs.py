"""The manual against the product. Its commands run for real, on scripts that replay real logs."""

import ast
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config
from support import CORE_RUNS, DATA, ROOT

from accuracy.cli.arguments import parse
from accuracy.commands.faults.catalogue import FAULTS
from accuracy.results.findings import Kind
from accuracy.results.model import Result, RunResult
from accuracy.suite.load import load_suite
from accuracy.truth.schema import TruthFile

DOCS = ROOT / "docs"
OUTSIDE_THE_MANUAL = [*sorted(ROOT.glob("*.md")), ROOT / "examples" / "README.md"]
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

COMMAND = re.compile(r"(?:^|git bisect run )(?:python -m )?accuracy[ .](.*)", re.MULTILINE)
# These need a GPU, a repository or a real framework, and have tests of their own. Only their words are checked here.
NOT_RUN = re.compile(r"--gpus|node0|--base|--touching|--coverage|--probe|families\+|acc_defect")
TRAINER = """\
import sys
for step in range(1, 31):
    for rank in ["[rank0]: ", "[rank1]: "] if "--ddp" in sys.argv else [""]:
        print(f"{rank}step={step} loss={9 - step / 10:.7f}")
"""


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def built_in_suite():
    return load_suite(ROOT / "scripts" / "suite.yaml")


def test_the_manual_builds_with_no_broken_link(tmp_path, caplog):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path), strict=True))
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []
    assert "Glossary" in (tmp_path / "index.html").read_text()


def test_the_reference_is_that_of_the_code():
    generated = runpy.run_path(str(DOCS / "make_reference.py"))["generated_files"]()
    stale = [path.name for path, text in generated.items() if path.read_text() != text]
    assert stale == [], "Run `python docs/make_reference.py`."
    assert not any("| None |" in text for text in generated.values()), "An argument or key has no description."


@pytest.mark.parametrize("page", OUTSIDE_THE_MANUAL, ids=page_name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_pages_that_the_code_mentions_exist():
    folders = ["accuracy", "scripts", "benchmarks"]
    files = [path for folder in folders for end in ("py", "sh", "yaml") for path in (ROOT / folder).rglob(f"*.{end}")]
    mentioned = {name for path in files for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert mentioned
    assert [name for name in mentioned if not (ROOT / name).exists()] == []


def unnamed(page, names):
    text = (DOCS / page).read_text()
    return [name for name in names if f"`{name}`" not in text]


def test_every_finding_and_task_is_explained(built_in_suite):
    assert unnamed("reference/judging.md", [kind.value for kind in Kind]) == []
    assert unnamed("built-in/guards.md", built_in_suite.tasks) == []


@pytest.mark.parametrize("model", [Result, RunResult, TruthFile])
def test_every_stored_key_is_explained(model):
    keys = [field.alias or name for name, field in model.model_fields.items() if not field.exclude]
    assert unnamed("reference/file-formats.md", keys) == []


def test_the_catalogue_names_every_planted_bug():
    trees = [ast.parse(path.read_text()) for path in ROOT.glob("accuracy/workloads/faults/*.py")]
    planted = [node.name for tree in trees for node in tree.body if getattr(node, "decorator_list", None)]
    assert sorted(planted) == sorted(fault.name for fault in FAULTS)


def test_the_suites_that_the_guide_shows_load(write):
    listed, matrix = code_blocks(DOCS / "guides" / "own-trainer.md", "yaml")
    assert load_suite(write(listed)).runs["ddp"].recipe.reference == "single"
    assert load_suite(write(matrix)).run("modes+parallel=ddp").recipe.reference == "modes+plain"


def make_core_suite():
    """Write the built-in suite's core tasks into this folder, with scripts that copy the logs of a real night."""
    suite = yaml.safe_load((ROOT / "scripts" / "suite.yaml").read_text())
    core = {
        "schema": 1,
        "scripts": ".",
        "defaults": {"logs": "log_dir"},
        "tasks": {name: suite["tasks"][name] for name in suite["default"]},
        "runs": {name: suite["runs"][name] for name in CORE_RUNS},
        "recipes": {"gpt": suite["recipes"]["gpt"]},
        "fact_sets": suite["fact_sets"],
    }
    Path("accuracy.yaml").write_text(yaml.safe_dump(core, sort_keys=False))
    for name in CORE_RUNS:
        Path(f"{name}.sh").write_text(f'cp {shlex.quote(str(DATA / "night" / name))}/workerlog.* "$ACCURACY_LOG_DIR"')
    shutil.copytree(DATA / "groundtruth", "groundtruth")
    shutil.copytree(DATA / "night", "logs/2026-01-05T020000")
    Path("logs/latest").symlink_to("2026-01-05T020000")


@pytest.mark.parametrize("page", [page for page in PAGES if COMMAND.search(page.read_text())], ids=page_name)
def test_the_commands_of_a_page(cli, page, built_in_suite):
    if "accuracy init --" not in "".join(code_blocks(page, "sh")):
        make_core_suite()
    Path("train.py").write_text(TRAINER)
    for name in "before.log", "after.log", "run.log", "workerlog.0":
        shutil.copy(DATA / "night" / "acc_single_dygraph" / "workerlog.0", name)

    for language, block in re.findall(r"```(sh|yaml)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml":
            Path("accuracy.yaml").write_text(block)
        for command in COMMAND.findall(block):
            words = shlex.split(command, comments=True)
            if NOT_RUN.search(command):
                built_in_suite.named(getattr(parse(words), "tasks", []))
                continue
            if "--failed" in words:
                assert cli("check", "--task", "mp", "--platform", "one with no truth").code == 3
                words += ["--platform", "cpu"]
            outcome = cli(*words)
            assert outcome.code == 0, (command, outcome.text)
