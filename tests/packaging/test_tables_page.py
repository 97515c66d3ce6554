"""docs/tables.md names all that dvflow makes, and nothing else.

A section of the page has objects, in its heading or in a table headed Object, and columns, in tables headed Column.
"""

import re
import shutil
from dataclasses import dataclass

import duckdb
import pytest
import yaml

from dvflow import Project
from dvflow.manifest.sections import ManifestSpec
from dvflow.model.satellite_kinds import SATELLITE_KINDS
from dvflow.project import workspace_of
from tests.support.lab import ROOT
from tests.support.manual import SHOP, blocks

pytestmark = pytest.mark.xdist_group("tables_page")

PAGE = ROOT / "docs/tables.md"
EVERY_KIND = ROOT / "tests/data/every_kind"
MANIFEST = yaml.safe_load((EVERY_KIND / "vault.yaml").read_text())
TYPES = {"BLOB": "hash", "VARCHAR": "text", "BIGINT": "integer", "DOUBLE": "float"}
# Other placeholders match any name. These match only the manifest's, so that no new kind of object passes for an old.
PLACEHOLDERS = {
    "badge": "crm",
    "source": "|".join(source["name"] for source in MANIFEST["sources"]),
    "entry": "|".join(entry["name"] for entry in MANIFEST["dedup"]),
    "mart": "|".join(mart["name"] for mart in MANIFEST["marts"]),
    "appended": "next",
}


@dataclass
class Section:
    objects: dict[str, str]  # the kind of each name
    columns: list[tuple[str, str]]  # each name with its type


def matches(pattern, name):
    expression = re.sub(r"<([a-z ]+)>", lambda found: f"(?:{PLACEHOLDERS.get(found[1], '.+')})", pattern)
    return re.fullmatch(f"{expression}(?:_hist|_live)?", name)


def cells(table):
    return [row.strip("| ").split(" | ") for row in table.splitlines()]


def listed(text, header):
    """Each name in the first column of the tables with that header, with its row's second cell."""
    for table in re.findall(rf"(?m)^\| {header} \|.*\n.*\n((?:\|.*\n)+)", text):
        for names, second, _ in cells(table):
            if names.startswith("`"):
                yield from ((name, second) for name in re.findall("`(.+?)`", names))


def sections():
    for text in re.split(r"(?m)^#+ ", PAGE.read_text()):
        in_heading = dict.fromkeys(re.findall(r"\A`(.+)`\n", text), "view or table")
        yield Section(in_heading | dict(listed(text, "Object")), list(listed(text, "Column")))


SECTIONS = list(sections())


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The kind and the columns of all that a run and a rebuild make, by `schema.name`."""
    directory = shutil.copytree(EVERY_KIND, tmp_path_factory.mktemp("every") / "kind")
    db = directory / "vault.duckdb"
    query = """
        SELECT table_schema || '.' || table_name, table_type, list((column_name, data_type))
        FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name) GROUP BY ALL"""
    with duckdb.connect(db) as connection:
        connection.execute((directory / "seed.sql").read_text())
        seeded = [name for name, *_ in connection.sql(query).fetchall()]
    project = Project.load(directory / "vault.yaml")
    assert project.run(db).exit_code == 0
    project.rebuild(db, select="ref_price")
    with duckdb.connect(db) as connection:
        return {
            name: (
                kind.split()[-1].lower(),
                {(column, TYPES.get(type_, type_.split("(")[0].lower())) for column, type_ in columns},
            )
            for name, kind, columns in connection.sql(query).fetchall()
            if name not in seeded
        }


def test_the_manifest_and_the_page_have_every_section_and_type_of_satellite():
    lists = {key for key, field in ManifestSpec.model_fields.items() if field.default == ()}
    assert lists - MANIFEST.keys() == {"include", "alerts", "link_sources", "tables"}  # these make no further kind
    models = workspace_of(Project.load(EVERY_KIND / "vault.yaml")).vault.all_models
    assert {satellite.kind.name for model in models for satellite in model.satellites} == SATELLITE_KINDS.keys()
    assert [name for name in SATELLITE_KINDS if f"\n| `{name}` |" not in PAGE.read_text()] == []


def test_every_object_is_on_the_page_and_every_object_on_the_page_exists(made):
    described = {pattern: kind for section in SECTIONS for pattern, kind in section.objects.items()}
    pairs = [
        (pattern, name)
        for pattern, kinds in described.items()
        for name, (kind, _) in made.items()
        if matches(pattern, name) and kind in kinds
    ]
    assert made.keys() - {name for _, name in pairs} == set()
    assert described.keys() - {pattern for pattern, _ in pairs} == set()


def test_every_column_of_dvflows_own_is_on_the_page(made):
    described = {pattern for section in SECTIONS for pattern, _ in section.columns}
    users_words = set(re.findall(r"\w+", "".join(file.read_text() for file in EVERY_KIND.iterdir())))
    names = {column for _, columns in made.values() for column, _ in columns}
    own = {name for name in names if name.startswith("dv_") or name not in users_words}
    assert {name for name in own if not any(matches(pattern, name) for pattern in described)} == set()


def test_each_table_of_the_ledger_is_described_with_exactly_its_columns(made):
    described = {name: set(section.columns) for section in SECTIONS for name in section.objects if "<" not in name}
    assert "dvflow.deliveries" in described
    assert described == {name: made[name][1] for name in described}


def test_every_column_on_the_page_exists_in_its_sections_objects_with_that_type(made):
    unknown = []
    for section in SECTIONS:
        names = [name for name in made if any(matches(pattern, name) for pattern in section.objects)] or made
        columns = {column for name in names for column in made[name][1]}
        for pattern, type_ in section.columns:
            if not any(matches(pattern, name) and type_ == found_type for name, found_type in columns):
                unknown.append((pattern, type_))
    assert unknown == []


def test_the_rows_on_the_page_are_those_of_the_example_shop(tmp_path):
    manifest = shutil.copytree(SHOP.parent, tmp_path / "shop", ignore=shutil.ignore_patterns("*.duckdb*")) / SHOP.name
    manifest.write_text(SHOP.read_text() + "".join(blocks(PAGE, "yaml")))
    assert Project.load(manifest).run(tmp_path / "shop.duckdb").exit_code == 0
    examples = re.findall(r"```sql\n([^`]+)```\n\n((?:\|.*\n)+)", PAGE.read_text())
    assert len(examples) == len(blocks(PAGE, "sql")) > 0
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        for query, table in examples:
            result = connection.sql(f"SELECT COALESCE(CAST(COLUMNS(*) AS TEXT), 'NULL') FROM ({query})")
            rows = [[value.removesuffix(" 00:00:00") for value in row] for row in result.fetchall()]
            header, _, *shown = cells(table)
            assert (header, shown) == (connection.sql(query).columns, rows)
