"""The docs against the product. training/test_docs.py runs their commands."""

import ast
import re

import pytest
from support import PAGES, ROOT, code_blocks

from accuracy.commands.faults.catalogue import FAULTS
from accuracy.results.findings import Kind
from accuracy.suite.load import load_suite
from accuracy.suite.schema import RecipeSpec, RunSpec, TaskSpec

DOCS = ROOT / "docs"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples" / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("faults.md", [fault.name for fault in FAULTS]),
        ("failures.md", [kind.value for kind in Kind]),
        ("suite.md", [*RunSpec.model_fields, *RecipeSpec.model_fields, *TaskSpec.model_fields]),
        ("runs.md", list(load_suite().tasks)),
    ],
)
def test_a_page_names_them_all(page, names):
    assert [name for name in names if f"`{name}`" not in (DOCS / page).read_text()] == []


def test_the_catalogue_names_every_planted_bug():
    trees = [ast.parse(path.read_text()) for path in ROOT.glob("accuracy/workloads/faults/*.py")]
    planted = [node.name for tree in trees for node in tree.body if getattr(node, "decorator_list", None)]
    assert sorted(planted) == sorted(fault.name for fault in FAULTS)


def test_the_suite_that_the_docs_show_loads(write):
    listed, matrix = code_blocks(DOCS / "suite.md", "yaml")
    assert load_suite(write(listed)).runs["ddp"].recipe.reference == "single"
    assert load_suite(write(matrix)).run("modes+parallel=ddp").recipe.reference == "modes+plain"
