"""Marts that are written in SQL: when they are replaced, and what a failure leaves."""

import threading

import pytest

from dvflow import DvflowError
from dvflow.engines import Engine
from dvflow.operations.versions import table_versions
from dvflow.runner.handlers import handler_for
from tests.support.counting import counting
from tests.support.lab import CUSTOMERS, cli
from tests.support.sql_marts import PEOPLE, columns, loaded, shop, unit_of

slow_on_snowflake = pytest.mark.slow_when(engine=["snowflake"])
only_duckdb_in_ci = pytest.mark.slow_when(engine=["postgres", "snowflake"])
NAMES = "SELECT name FROM marts.people -- of everyone\n;\n"


def names(lab, mart="names"):
    return [name for (name,) in lab.rows(f"SELECT name FROM marts.{mart} ORDER BY 1")]


def test_a_table_follows_its_inputs_through_a_view_and_is_otherwise_left_alone(lab):
    shop(lab, names=("table", NAMES), people=("view", PEOPLE))
    assert loaded(lab.run()) == ["people", "names"]
    assert names(lab) == ["Ann", "Bob"]
    with counting() as work:
        assert loaded(lab.run()) == []
    assert not [sql for sql in work.statements if sql.startswith(("CREATE OR REPLACE VIEW", "DELETE", "DROP"))]

    lab.deliver(2, "a,Amy")
    lab.run(exclude="kind:sql_mart")
    assert (names(lab, "people"), names(lab)) == (["Amy", "Bob"], ["Ann", "Bob"])
    assert [mart["is_pending"] for mart in lab.cli("status", "--json").json["marts"]] == [False, True]
    assert loaded(lab.run(select="names", ddl=False)) == ["names"]
    assert names(lab) == ["Amy", "Bob"]
    assert loaded(lab.run()) == []

    lab.write("marts/people.sql", PEOPLE + " WHERE s.name <> 'Bob'")
    assert [edit.object for edit in lab.project.diff(lab.db)] == ["marts.people"]
    assert "may not use DDL" in lab.run(expect=1, ddl=False).failed[0].error
    assert loaded(lab.run()) == ["people", "names"]
    assert names(lab) == ["Amy"]


@pytest.mark.engines("duckdb", "postgres")
@only_duckdb_in_ci
def test_its_file_is_cut_where_the_engine_ends_the_query(lab):
    files = {
        "dashes": "SELECT $$a--b$$ AS name",
        "dollars": "SELECT $$it's$$ AS name; -- done",
        "escaped": r"SELECT E'it\'s;' AS name; -- done",
        "leading": "\ufeff-- é\r\n;WITH n AS (SELECT name FROM vc_sat_profile)\r\nSELECT MIN(name) AS name FROM n;\r\n",
    }
    shop(lab, **{mart: ("table", sql) for mart, sql in files.items()}).run()
    assert [names(lab, mart) for mart in files] == [["a--b"], ["it's"], ["it's;"], ["Ann"]]


@slow_on_snowflake
def test_a_failing_mart_leaves_the_earlier_one_and_is_tried_again(lab):
    number = "SELECT CAST(name AS INTEGER) AS name FROM vc_sat_profile"
    shop(lab, rows=["a,1"], names=("table", number)).run()
    lab.deliver(2, "b,x")
    for sql in (number, "SELECT nothing FROM vc_sat_profile", number.replace(" FROM", ", 1 AS one FROM")):
        lab.write("marts/names.sql", sql)
        for _ in range(2):
            (failed,) = lab.run(expect=1).failed
            assert "marts.names (marts/names.sql) failed, and is left as it was" in failed.error
        assert lab.rows("SELECT * FROM marts.names") == [(1,)]
    lab.deliver(3, "b,2")
    assert loaded(lab.run()) == ["names"]
    assert lab.rows("SELECT * FROM marts.names ORDER BY 1") == [(1, 1), (2, 1)]


@only_duckdb_in_ci
def test_a_view_becomes_a_table_and_a_view_again_unless_that_fails(lab):
    shop(lab, people=("view", PEOPLE), names=("view", NAMES)).run()
    for day, (old, new, shown) in enumerate([("view", "table", "Ann"), ("table", "view", "N3")], 2):
        lab.edit(f"people.sql, materialize: {old}", f"people.sql, materialize: {new}")
        before = names(lab)
        lab.write("marts/people.sql", "SELECT CAST(name AS INTEGER) AS name FROM vc_sat_profile")
        assert [unit.status for unit in lab.run(expect=1).units[-2:]] == ["failed", "blocked"]
        assert names(lab) == before
        lab.write("marts/people.sql", PEOPLE)
        assert loaded(lab.run()) == ["people"]
        lab.deliver(day, f"a,N{day}")
        lab.run(exclude="kind:sql_mart")
        assert shown in names(lab)
        lab.run()


@pytest.mark.parametrize("materialize", ["view", "table"])
@slow_on_snowflake
@pytest.mark.slow_when(engine=["duckdb"], materialize=["view"])
@pytest.mark.slow_when(engine=["postgres"], materialize=["table"])
def test_its_columns_follow_those_that_it_reads(lab, materialize):
    shop(lab, every=(materialize, "SELECT * FROM vc_sat_profile"), again=(materialize, "SELECT * FROM every")).run()
    lab.edit("name: text", "label: {type: text, aliases: [name]}\n      town: {type: text, optional: true}")
    lab.edit("[name, credit]", "[label, credit, town]")
    lab.edit("decimal(8,2)", "decimal(12,3)")
    lab.deliver(2, "c,Cy,1.234,Oslo", header="id,label,credit,town")
    lab.run()
    assert columns(lab, "again") == columns(lab, "vc_sat_profile", "vault")
    assert lab.rows("SELECT label, CAST(credit AS VARCHAR) FROM marts.again WHERE town = 'Oslo'") == [("Cy", "1.234")]
    assert loaded(lab.run()) == []


@pytest.mark.parametrize("theirs", ["TABLE marts.people (name VARCHAR)", "VIEW marts.people AS SELECT 'x' AS name"])
@only_duckdb_in_ci
def test_it_never_replaces_what_is_not_its_own(lab, theirs):
    shop(lab, people=("table", PEOPLE)).sql("CREATE SCHEMA marts", f"CREATE {theirs}")
    assert "has no record of it" in lab.run(expect=1).failed[0].error
    assert [edit.effect for edit in lab.project.diff(lab.db)] == ["refused"]
    assert columns(lab, "people") == ["name"]


def test_a_table_of_its_name_in_another_schema_is_not_its_own(duck):
    shop(duck, people=("table", PEOPLE)).run()
    duck.sql("CREATE SCHEMA bi", "CREATE TABLE bi.people AS SELECT 'theirs' AS name")
    duck.edit("badges:", "schemas: {marts: bi}\nbadges:")
    assert "has no record of it" in duck.run(expect=1).failed[0].error
    assert duck.rows("SELECT * FROM bi.people") == [("theirs",)]


@only_duckdb_in_ci
def test_an_outside_table_and_a_rule_are_followed_through_a_view(lab):
    rule = "business_satellites: [{name: rank, parent: customer, rule: rank.sql, attributes: {place: integer}}]\n"
    ranked = f"SELECT p.*, r.place FROM ({PEOPLE}) p JOIN ext.ranks r ON r.name = p.name"
    shop(
        lab,
        CUSTOMERS + rule,
        ranked=("view, reads: [ext.ranks]", ranked),
        top=("table", "SELECT * FROM vc_sat_bv_rank"),
    )
    lab.write("rank.sql", "SELECT customer_id, dv_applied_timestamp, place FROM marts.ranked")
    assert "ext.ranks does not exist" in lab.run(expect=1).failed[0].error
    lab.sql("CREATE SCHEMA ext", "CREATE TABLE ext.ranks AS SELECT 'Ann' AS name, 1 AS place")
    lab.run()
    lab.sql("UPDATE ext.ranks SET place = 2")
    assert loaded(lab.run()) == ["top"]
    assert lab.rows("SELECT place FROM marts.top") == [(2,)]
    lab.deliver(2, "b,Ann")
    lab.run()
    assert lab.count("marts.top") == 2
    lab.assert_sound()


def test_the_sensors_and_the_data_version_follow_it(duck):
    shop(duck, people=("view", PEOPLE), names=("table", NAMES)).run()

    def ask():
        handlers = [handler_for(unit_of(duck, name)) for name in ("people", "names")]
        with duck.workspace.reading(duck.db) as session:
            versions = table_versions(session, [one.unit for one in handlers])
            return [(bool(one.unseen_inputs(session)), versions[one.unit.relation]) for one in handlers]

    view, table = ask()
    assert (view[0], table[0]) == (False, False)
    duck.deliver(2, "c,Cy")
    duck.run(exclude="kind:sql_mart")
    new_view, waiting = ask()
    assert (new_view[0], new_view[1] == view[1], waiting) == (False, False, (True, table[1]))
    duck.cli("backfill", "--from", "2024-01-01", "--to", "2024-01-02")
    assert ask()[0] == new_view
    assert ask()[1][0] is False
    assert ask()[1][1] != table[1]


def test_columns_that_depend_on_the_rows_are_not_filled_by_position(duck):
    pivot = "SELECT * FROM (PIVOT (SELECT name FROM vc_sat_profile) ON name USING COUNT(*))"
    shop(duck, wide=("table", pivot)).run()
    duck.deliver(2, "a,Zoe")
    assert "other columns" in duck.run(expect=1).failed[0].error
    assert columns(duck, "wide") == ["ann", "bob"]


@only_duckdb_in_ci
def test_a_run_that_dies_at_any_statement_leaves_the_old_table_or_the_new(lab, monkeypatch):
    shop(lab, names=("table", "SELECT name FROM vc_sat_profile")).run()
    lab.write("marts/names.sql", "SELECT name, 1 AS one FROM vc_sat_profile WHERE name = 'Ann'")
    real_run, project, left = Engine.run, lab.project, [0]

    def dying(engine, sql):
        if sql.startswith(("CREATE", "DROP", "DELETE", "INSERT", "COMMIT")):
            left[0] -= 1
            if left[0] == -1:
                raise DvflowError("Killed")
        return real_run(engine, sql)

    monkeypatch.setattr(Engine, "run", dying)
    for allowed in range(50):
        left[0] = allowed
        result = project.run(lab.db, select="names")
        left[0] = -1
        assert lab.rows("SELECT * FROM marts.names ORDER BY 1") in ([("Ann",), ("Bob",)], [("Ann", 1)])
        if not result.failed:
            break
    assert allowed > 3
    assert (lab.rows("SELECT * FROM marts.names"), loaded(lab.run())) == ([("Ann", 1)], [])


@pytest.mark.engines("postgres", "snowflake")
@slow_on_snowflake
def test_overlapping_runs_fill_a_table_once(lab):
    shop(lab, names=("table", "SELECT name FROM vc_sat_profile")).run()
    for day, sql in enumerate(["SELECT name FROM vc_sat_profile", "SELECT name, credit FROM vc_sat_profile"], 2):
        lab.write("marts/names.sql", sql)
        lab.deliver(day, f"k{day},Zoe")
        lab.run(exclude="names")
        results = []
        runs = [threading.Thread(target=lambda to=results: to.append(lab.run(select="names"))) for _ in range(3)]
        for step in (threading.Thread.start, threading.Thread.join):
            for run in runs:
                step(run)
        assert sorted(map(loaded, results)) == [[], [], ["names"]]
        assert lab.count("marts.names") == day + 1


@pytest.mark.engines("duckdb", "postgres")
@only_duckdb_in_ci
def test_its_scripts_make_a_mart_that_a_run_takes_over(lab):
    shop(lab, people=("view", PEOPLE), names=("table", NAMES))
    out = lab.directory / "out"
    assert cli("sql", lab.path, "--dialect", lab.engine, "--out", out).code == 0
    lab.sql(*(path.read_text() for path in sorted(out.glob("deploy/*.sql"))))
    lab.run(exclude="kind:sql_mart")
    lab.sql((out / "load/names.sql").read_text())
    assert names(lab) == ["Ann", "Bob"]
    assert loaded(lab.run()) == ["people", "names"]
    for dialect, code in (("snowflake", 0), ("databricks", 2), ("fabric", 2)):
        outcome = cli("sql", lab.path, "--dialect", dialect, "--out", out / dialect)
        assert (outcome.code, "the mart people" in outcome.text) == (code, bool(code))


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.slow_when(engine=["duckdb"])
def test_a_fact_joins_a_dimension_as_of_each_event(lab):
    dimension = "dimensions: [{name: customer, hub: customer, satellites: [profile]}]\n"
    dedup = "dedup: [{name: events, table: raw.events_raw, key: [id], version: v3}]\n"
    fact = """SELECT e.id, d.name FROM raw.events e JOIN marts.dim_customer d
    ON d.customer_id = e.customer AND e.moment >= d.valid_from AND e.moment < d.valid_to"""
    shop(lab, CUSTOMERS + dimension + dedup, joined=("view", fact), facts=("table", "SELECT * FROM joined"))
    event = "SELECT {0} AS _id, TIMESTAMP '2024-02-01' AS _ingested_at, {0} AS id, 'A' AS customer, DATE '2024-01-0{0}'"
    lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.events_raw AS {event.format(1)} AS moment")
    lab.deliver(3, "a,Amy")
    lab.run()
    lab.sql(f"INSERT INTO raw.events_raw {event.format(3)}")
    assert loaded(lab.run()) == ["facts"]
    assert lab.rows("SELECT * FROM marts.facts ORDER BY 1") == [(1, "Ann"), (3, "Amy")]
    lab.edit("satellites: [profile]}", "satellites: [profile], type: 1}")
    lab.run()
    assert lab.value("SELECT name FROM marts.facts WHERE id = 3") == "Amy"
