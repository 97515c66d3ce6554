"""Common exports, and files at the stated limits, from the manifest to the vault."""

import json

import pytest

from dvflow import Project
from dvflow.errors import ManifestError, UsageError
from tests.support.lab import CUSTOMERS


def with_read(settings):
    return CUSTOMERS.replace("delivery: delta", f"read: {{{settings}}}")


@pytest.mark.parametrize(
    ("content", "setting", "name"),
    [
        ("id,name\nA,Łódź\n".encode("cp1250"), "encoding: cp1250", "Łódź"),
        ('id,name\nA,"pipe, 5\\" wide"\n', 'escape: "\\\\"', 'pipe, 5" wide'),
        ('id\tname\nA\t"Quoted" title\n', "quote: none", '"Quoted" title'),
        ("'id','name'\n'A','Ann'\n", 'quote: "\'"', "Ann"),
        ("A,Ann\n", "header: false", "Ann"),
    ],
)
def test_the_hold_names_the_setting_with_which_the_file_loads(duck, content, setting, name):
    duck.manifest(CUSTOMERS)
    duck.write("customers/2024-01-01.csv", content)
    assert f"'read: {{{setting.replace('cp1250', 'cp1252')}}}'" in " ".join(duck.cli("run", expect=3).text.split())
    duck.manifest(with_read(setting))
    duck.run()
    assert duck.history() == {"A": [(1, name)]}


@pytest.mark.parametrize(
    ("settings", "mistake"),
    [
        ("quote: double", "not a quote character"),
        ("escape: backslash", "not an escape character"),
        ("delimiter: ';', quote: ';'", "both the delimiter and 'quote'"),
        ("delimiter: '\\', escape: '\\'", "both the delimiter and 'escape'"),
    ],
)
def test_settings_that_cannot_work_are_manifest_errors(duck, settings, mistake):
    with pytest.raises(ManifestError, match=mistake):
        duck.manifest(with_read(settings))
        Project.load(duck.path)


def test_a_header_that_differs_by_a_symbol_is_a_new_column_that_can_be_mapped_later(duck):
    duck.manifest(CUSTOMERS.replace("optional: true}", 'aliases: ["Credit $"]}'))
    duck.deliver(1, "A,Ann,100,5", header="id,name,Credit $,Credit %")
    duck.write("customers/2024-01-02.jsonl", '{"id": "B", "name": "Bo", "Credit %": 7.5, "Credit $": 200.5}')
    duck.run()
    assert "Credit %" in duck.cli("drift", expect=None).text
    duck.edit("      name: text", '      name: text\n      share: {type: float, aliases: ["Credit %"]}')
    duck.edit("[name, credit]", "[name, credit, share]")
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-02-01", "--replay")
    assert duck.rows("SELECT credit, share FROM vault.vc_sat_profile ORDER BY 1") == [(100, 5), (200.5, 7.5)]


@pytest.mark.engines("duckdb", "postgres")
def test_a_file_at_the_limits_loads(lab):
    lab.manifest(CUSTOMERS)
    name = "é" * 1_000_000
    others = [f"x{number}" for number in range(1998)]
    lab.write_csv("customers/2024-01-01.csv", [*[["Title"]] * 100, ["id", "name", *others], ["A", name, *others]])
    lab.write_csv("customers/2024-01-02.csv", [["id", "name", *others, "one more"]])
    (held,) = lab.run(expect=3).held
    assert "limit is 2,000" in str(held)
    assert lab.history() == {"A": [(1, name)]}
    assert len(json.loads(lab.value("SELECT dv_unmapped FROM landing.customers"))) == 1998


@pytest.mark.slow
def test_a_manifest_may_be_as_large_as_its_limit(tmp_path):
    path = tmp_path / "vault.yaml"
    path.write_text(f"{CUSTOMERS}#".ljust(16 * 2**20, "x"))
    assert Project.load(path).name == "shop"
    path.write_text(f"{CUSTOMERS}#".ljust(16 * 2**20 + 1, "x"))
    with pytest.raises(UsageError, match="larger than 16 MiB"):
        Project.load(path)
