"""The generated pages are current and complete."""

import ast
import re
import subprocess
import sys

import pytest

from scripts import reference
from scripts.manifest_reference import manifest_reference
from tests.support.manual import SHOP, blocks

API = reference.DOCS / "python-api.md"


def test_the_generated_pages_are_current():
    for name, text in reference.generated().items():
        assert (reference.DOCS / name).read_text() == text, "Run `make docs`"


def test_a_section_of_the_manifest_cannot_be_left_out():
    page = (reference.DOCS / "manifest.md").read_text().replace("<!-- generated: sources[].read -->", "")
    with pytest.raises(ValueError, match="no table for ReadSpec"):
        manifest_reference(page)


def test_every_argument_of_the_api_is_explained():
    unexplained = {}
    for name, entry in re.findall(r"(?ms)^### `(.+?)`\n(.*?)(?=^#|\Z)", API.read_text()):
        if signature := re.match(r"\n```python\n([^`]+)\n```", entry):
            function = ast.parse(f"def {signature[1]}: ...")
            arguments = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
            if missing := arguments - set(re.findall(r"(?m)^\| `\**(\w+)` \|", entry)):
                unexplained[name] = missing
    # These refer to `Project.run`, and pytest fills in a fixture's argument.
    assert unexplained.keys() == {"Project.backfill", "trial_vault"}


def examples_of_the_api():
    return [text for text in blocks(API, "python") if "examples/shop" in text]


def test_the_first_example_of_the_api_prints_what_it_says(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(SHOP.parents[1])
    monkeypatch.chdir(tmp_path)
    exec(examples_of_the_api()[0], {})
    assert f"# prints: {capsys.readouterr().out}" in examples_of_the_api()[0]


@pytest.mark.slow
def test_every_example_of_the_api_works(tmp_path):
    (tmp_path / "examples").symlink_to(SHOP.parents[1])
    (tmp_path / "test_example.py").write_text("".join(examples_of_the_api()))
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
