"""The delta view of a hub or link shows what every source would add."""

import pytest

from dvflow.engines.base import Engine
from tests.support.lab import cli

B_FEEDS = "  - {hub: item, source: b, bk_column: id}\n"
SHARED = f"""
name: shop
delta_views: true
badges: [{{badge: crm}}]
sources:
  - {{name: a, badge: crm, files: a/*, applied_timestamp: filename, columns: {{id: text}}}}
  - {{name: b, badge: crm, files: b/*, applied_timestamp: filename, columns: {{id: text}}}}
hubs: [{{name: item, business_key: id}}]
hub_sources:
  - {{hub: item, source: a, bk_column: id}}
{B_FEEDS}"""


def deliver(lab, manifest=SHARED):
    lab.manifest(manifest)
    lab.deliver(2, "a1", "both", header="id", source="a")
    lab.deliver(1, "b1", "both", header="id", source="b")


def pending(lab):
    return [key for (key,) in lab.rows("SELECT id FROM staging.delta_hub_item ORDER BY 1")]


@pytest.mark.slow_when(engine=["snowflake"])
def test_it_shows_the_rows_that_the_next_run_inserts(lab):
    deliver(lab)
    lab.run(select="kind:landing")
    columns = "id, dv_applied_timestamp, dv_recordsource"
    shown = lab.rows(f"SELECT {columns} FROM staging.delta_hub_item ORDER BY 1")
    lab.run()
    assert shown == lab.rows(f"SELECT {columns} FROM vault.hub_item ORDER BY 1")
    assert (len(shown), pending(lab)) == (3, [])


@pytest.mark.engines("duckdb", "postgres")
def test_it_follows_sources_that_join_change_and_leave(lab):
    deliver(lab)
    lab.run(select="land_b")
    assert pending(lab) == ["B1", "BOTH"]
    lab.run(select="land_a")
    assert pending(lab) == ["A1", "B1", "BOTH"]
    lab.edit("columns: {id: text}", "columns: {note: {type: text, optional: true}, id: text}")
    lab.cli("deploy")
    assert pending(lab) == ["A1", "B1", "BOTH"]
    lab.edit(B_FEEDS, "")
    lab.cli("deploy")
    assert pending(lab) == ["A1", "BOTH"]
    lab.cli("run", "--no-ddl")


def test_a_source_that_is_deployed_meanwhile_stays_in_it(duck, monkeypatch):
    """As on Snowflake, where DDL is under no lock: b is deployed after a has looked, and before a writes the view."""
    deliver(duck)
    duck.run(select="kind:landing")
    duck.sql(
        "DROP VIEW staging.delta_hub_item",
        "CREATE TABLE of_b AS SELECT * FROM dvflow.deployments WHERE source = 'b'",
        "DELETE FROM dvflow.deployments WHERE source = 'b'",
    )
    replace_views = Engine.replace_views

    def meanwhile(engine, views):
        if len(views) == 1:
            engine.execute("INSERT INTO dvflow.deployments SELECT * FROM of_b; DELETE FROM of_b")
        replace_views(engine, views)

    monkeypatch.setattr(Engine, "replace_views", meanwhile)
    duck.run(select="land_a")
    assert pending(duck) == ["A1", "B1", "BOTH"]


@pytest.mark.parametrize("command", ["sql", "deploy"])
def test_the_printed_statements_make_it_too(duck, command):
    deliver(duck)
    if command == "sql":
        cli("sql", duck.path, "--dialect", "duckdb", "--out", duck.directory / "sql")
        duck.sql(
            *(path.read_text() for path in sorted(duck.directory.glob("sql/deploy/*")) if path.read_text().strip())
        )
        duck.cli("run", "--select", "kind:landing", "--no-ddl")
    else:
        duck.run(select="kind:landing")
        duck.sql("DROP VIEW staging.delta_hub_item")
        duck.sql(duck.cli("deploy", "--dry-run").out)
    assert pending(duck) == ["A1", "B1", "BOTH"]


@pytest.mark.engines("duckdb", "postgres")
def test_a_link_is_shared_in_the_same_way(lab):
    ends = "[{hub: item, role: whole, bk_column: id}, {hub: item, role: part, bk_column: id}]"
    links = f"links: [{{name: pair, source: a, participants: {ends}}}]\n"
    deliver(lab, SHARED + links + f"link_sources: [{{link: pair, source: b, participants: {ends}}}]")
    lab.run(select="kind:landing")
    assert lab.count("staging.delta_lnk_pair") == 3
