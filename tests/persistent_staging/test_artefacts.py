"""The generated notebooks, run on a local Spark engine."""

import re
from types import SimpleNamespace

import pytest

from tests.support.family import FAMILY, create, snapshot, versions
from tests.support.lab import cli

NOTEBOOKS = [
    ("databricks", "combined_load.sql"),
    ("databricks", "combined_load.py"),
    ("databricks", "persistent_staging_full_load.py"),
    ("fabric", "lakehouse_load.py"),
    ("fabric", "lakehouse_load_with_logging.py"),
]


def run_notebook(lab, path):
    with lab.connection() as engine:

        def sql(statement):
            """The local engine takes IDENTIFIER() only in a query, so it is spelled out here."""
            engine.run(
                re.sub(r"IDENTIFIER\('`' \|\| '(\w+)' \|\| '([^']*)'\)", r"`\1\2", statement).strip().rstrip(";")
            )
            return SimpleNamespace(collect=list)

        catalog = engine._spark.catalog.currentCatalog()
        values = dict.fromkeys(("catalog_landing", "catalog_staging", "catalog_persistent_staging"), catalog)
        values["audit_id"] = "job's 7"
        if path.suffix == ".py":
            widgets = SimpleNamespace(text=lambda *_: None, get=values.get)
            spark = SimpleNamespace(sql=sql, conf=engine._spark.conf)
            exec(path.read_text(), {"spark": spark, "dbutils": SimpleNamespace(widgets=widgets)})
        else:
            for cell in re.split(r"(?m)^-- COMMAND -+$", path.read_text())[1:]:  # the first declares the widgets
                sql(re.sub(f":({'|'.join(values)})", lambda found: engine.dialect.literal(values[found[1]]), cell))


@pytest.mark.engines("databricks")
@pytest.mark.parametrize(("dialect", "name"), NOTEBOOKS)
def test_a_notebook_loads_changes_and_deletes_and_is_safe_to_repeat(lab, dialect, name):
    create(lab.manifest(FAMILY))
    assert cli("sql", lab.path, "--dialect", dialect, "--out", lab.directory).code == 0
    folder = lab.directory / "families" / "items"
    lab.sql(
        *filter(
            None,
            (folder / ("0_tables.sql" if dialect == "databricks" else "0_lakehouse_tables.sql"))
            .read_text()
            .split(";\n\n"),
        )
    )
    snapshot(lab, 1, a="x", b="x")
    run_notebook(lab, folder / name)
    snapshot(lab, 2, a="y")
    for _ in range(2):
        run_notebook(lab, folder / name)
    assert versions(lab) == [("a", 1, "x"), ("a", 2, "y"), ("b", 1, "x"), ("b", 2, "gone")]
    assert lab.count("staging.load_log") == 6 * ("logging" in name)
