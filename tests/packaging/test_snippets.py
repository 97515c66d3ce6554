import re

import pytest

from dvflow import DvflowError, Project
from tests.support import manual


@pytest.mark.parametrize(
    "page", [page for page in manual.PAGES if manual.blocks(page, "yaml")], ids=lambda page: page.name
)
def test_every_snippet_is_a_valid_manifest(page, tmp_path, monkeypatch):
    for name, text in manual.sql_files(page).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for variable in re.findall(r"\$\{(\w+)}", page.read_text()):
        monkeypatch.setenv(variable, "json://127.0.0.1" if variable.endswith("URL") else "example")
    mistakes = []
    for block, manifest in manual.manifests(page):
        (tmp_path / "vault.yaml").write_text(manifest)
        try:
            Project.load(tmp_path / "vault.yaml")
        except DvflowError as error:
            mistakes.append(f"The snippet at {page.name}:{block.line}: {error}")
    assert not mistakes, "\n".join(mistakes)
