import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support import transcript, walkthrough
from tests.support.lab import ROOT
from tests.support.manual import PAGES, SHOP, blocks


def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    page = ROOT / "docs/tutorial.md"
    outputs = transcript.outputs(page, tmp_path)
    assert len(outputs) == len(blocks(page, "text"))
    for shown, printed in outputs:
        assert transcript.without_timings(printed) == transcript.without_timings(shown.text), f"line {shown.line}"
    (excerpt,) = blocks(page, "python")
    assert excerpt in (tmp_path / "shop/dags/vault.py").read_text()


@pytest.mark.parametrize("name", ["airflow", "dagster"])
def test_the_orchestrator_examples_build(name, duck):
    duck.manifest(SHOP.read_text().replace("    files:", "    tags: [hourly, finance]\n    files:"))
    example = duck.write("example.py", "".join(blocks(ROOT / f"docs/{name}.md", "python")))
    done = subprocess.run([sys.executable, example], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_testing_example_passes(tmp_path):
    (test := tmp_path / "test_example.py").write_text(*blocks(ROOT / "docs/testing.md", "python"))
    done = subprocess.run([sys.executable, "-m", "pytest", test], cwd=ROOT, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout


def test_the_readme_shows_the_rows_that_its_commands_load(duck):
    page = ROOT / "README.md"
    assert blocks(page, "yaml") == [(ROOT / "examples/customers.yaml").read_text()]
    shutil.copytree(ROOT / "examples", duck.directory / "examples", ignore=shutil.ignore_patterns("*.duckdb*"))
    transcript.outputs(page, duck.directory)
    duck.db = str(duck.directory / "examples/customers.duckdb")
    (query,) = blocks(page, "sql")
    assert f"\n\n{walkthrough.as_table(duck, query)}\n" in page.read_text()


def test_the_manifest_of_the_change_feed_page_loads(duck):
    duck.manifest(blocks(ROOT / "docs/change-feeds.md", "yaml")[0]).sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.customer_changes AS FROM (VALUES ('a', 'Ann', 'Lee', 'c', '1', '2024-01-01', 7),"
        " ('a', NULL, NULL, 'd', '2', '2024-01-02', 8)) t(id, first, last, op, lsn, committed_at, _airbyte_id)",
    )
    duck.run()
    assert duck.history(column="full_name") == {"A": [(1, "Ann Lee")]}
    assert duck.history("sat_status", "dv_status") == {"A": [(1, "I"), (2, "D")]}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_yaml_parses(page):
    for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
        assert (page.parent / target).exists()
    assert all(isinstance(yaml.safe_load(text), dict) for text in blocks(page, "yaml"))


def test_the_architecture_names_real_files_and_every_package():
    text = (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:\w+/)*\w+\.py|(?:\w+/)+)`", text)
    assert [path for path in paths if not any((base / path).exists() for base in (ROOT, ROOT / "dvflow"))] == []
    packages = [folder.parent.name for folder in (ROOT / "dvflow").glob("*/__init__.py")]
    assert [name for name in packages if f"`{name}/`" not in text] == []
