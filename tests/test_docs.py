"""Runs the Python examples of every page and every docstring, in an empty folder."""

import doctest
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

import echocast as ec

ROOT = Path(__file__).parents[1]
OPTIONAL = {"torch", "statsforecast"}  # `make test` installs neither
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text()
]
PACKAGE = Path(ec.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        imported = re.findall(r"^(?:from|import) (\w+)", example, re.MULTILINE)
        if all(map(find_spec, OPTIONAL.intersection(imported))):
            exec(compile(example, page.name, "exec"), names)
    assert names.keys() - {"__builtins__"}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_api_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/reference.rst").read_text(), re.MULTILINE)
    # chaotic_library's functions are on their module's page, and its other module is an alias.
    elsewhere = {*ec.chaotic_measures.__all__, "enhanced_esn_fan"}
    assert set(ec.__all__) - elsewhere <= set(listed)


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_give_their_results(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    failed, tried = doctest.testmod(pytest.importorskip(name))
    assert tried and not failed
