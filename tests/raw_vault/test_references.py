"""What sets a reference table apart from a satellite. test_reference_histories.py compares its timelines."""

from datetime import date
from decimal import Decimal

import pytest

from dvflow import ManifestError
from dvflow.engines import DIALECTS
from dvflow.operations.snowflake_tasks import task_statements
from dvflow.testing import TrialVault
from tests.support.checker.scripts import script_violations
from tests.support.lab import CUSTOMERS, cli, day
from tests.support.rejects import export, resubmit

SOURCE = """
  - name: countries
    badge: crm
    files: countries/*
    delivery: full
    applied_timestamp: filename
    columns: {code: text, name: text}
"""
REFERENCE = "references:\n  - {name: country, source: countries, key: [code], attributes: [name]}\n"
COUNTRIES = f"name: shop\nbadges: [{{badge: crm}}]\nsources:{SOURCE}{REFERENCE}"
WITH_CUSTOMERS = CUSTOMERS.replace("sources:\n  - name", f"sources:{SOURCE}  - name") + REFERENCE
FROM_A_TABLE = COUNTRIES.replace("files: countries/*", "table: raw.countries\n    mode: kappa").replace(
    "delivery: full\n    applied_timestamp: filename\n    columns: {",
    "applied_timestamp: {column: changed}\n    columns: {changed: timestamp, ",
)


def deliver(lab, number, *lines, header="code,name", suffix=""):
    lab.deliver(number, *lines, header=header, source="countries", suffix=suffix)


def history(lab, columns="code, name"):
    rows = lab.rows(f"SELECT dv_applied_timestamp, {columns} FROM vault.vh_ref_country")
    return sorted(((applied.day, *values) for applied, *values in rows), key=repr)


def current(lab, columns="code, name"):
    return sorted(lab.rows(f"SELECT {columns} FROM vault.vc_ref_country"), key=repr)


def effects(lab, expect=0):
    return {change["effect"] for change in lab.cli("diff", "--json", expect=expect).json["changes"]}


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_late_list_a_retraction_and_a_code_that_leaves(lab):
    deliver(lab.manifest(COUNTRIES), 1, "TR,Turkey", "YU,Yugoslavia")
    deliver(lab, 3, "TR,Turkey")
    assert [unit.warnings for unit in lab.run().units] == [[], [], []]
    deliver(lab, 2, "TR,Turkiye", "XX,Mistake")
    lab.run()
    first = [(1, "TR", "Turkey"), (1, "YU", "Yugoslavia")]
    assert history(lab) == [*first, (2, "TR", "Turkiye"), (2, "XX", "Mistake"), (3, "TR", "Turkey")]
    lab.cli("retract", "--delivery", "2024-01-02.csv", "--reason", "wrong")
    lab.run()
    assert history(lab) == first
    assert current(lab) == [("TR", "Turkey"), ("YU", "Yugoslavia")]
    assert lab.rows("SELECT code, name FROM vault.ref_country WHERE dv_is_void") == [("XX", None)]
    assert lab.rows("SELECT code FROM vault.ref_country WHERE dv_sid = 0") == [(None,)]
    assert lab.project.check(lab.db) == []


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
@pytest.mark.parametrize("recipe", ["dvflow", "dvos", "automate_dv", "datavault4dbt"])
def test_what_counts_as_one_code_under_any_recipe(lab, recipe):
    lab.manifest(
        COUNTRIES.replace("name: text", "name: text, part: text")
        + "  - {name: exact, source: countries, key: [code], bk_treatment: exact}\n"
        + "  - {name: upper, source: countries, key: [code], bk_treatment: standard}\n"
        + "  - {name: pair, source: countries, key: [code, part]}\n"
        + f"hash: {{recipe: {recipe}}}\n"
    )
    deliver(lab, 1, " m ,metre,", "m,metre,-1", "M,mega,a||b", "M||a,other,b", "ß,sharp,", header="code,name,part")
    lab.run()

    def codes(table):
        return sorted(code for (code,) in lab.rows(f"SELECT code FROM vault.vc_ref_{table}"))

    assert codes("country") == ["M", "M||a", "m", "ß"]
    assert codes("exact") == [" m ", "M", "M||a", "m", "ß"]
    assert codes("upper") == ["M", "M||A", "SS"]
    pairs = {("m", None), ("m", "-1"), ("M", "a||b"), ("M||a", "b"), ("ß", None)}
    assert set(lab.rows("SELECT code, part FROM vault.vc_ref_pair")) == pairs


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_key_keeps_its_types_and_bad_rows_wait_to_be_mended(lab):
    lab.manifest(COUNTRIES.replace("code: text", "code: integer, since: date, rate: 'decimal(4,2)'"))
    lab.edit("key: [code]", "key: [code, since, rate]")
    rows = ["007,2020-02-03,0.5,a", "-1,,,b", ",,,c", "8,,,d", "08,,,e"]
    deliver(lab, 1, *rows, header="code,since,rate,name")
    lab.run()
    loaded = [(-1, None, None, "b"), (7, date(2020, 2, 3), Decimal("0.50"), "a")]
    assert current(lab, "code, since, rate, name") == loaded
    rejects = {reject["name"]: reject for reject in export(lab)}
    assert [rejects[name]["error_code"] for name in "cde"] == ["E_NULL_KEY", "E_CONFLICT", "E_CONFLICT"]
    assert all("ref_country" in reject["error_reason"] for reject in rejects.values())
    resubmit(lab, [rejects["c"] | {"code": "9"}, rejects["d"]])
    lab.run()
    assert history(lab) == [(1, -1, "b"), (1, 7, "a"), (1, 8, "d"), (1, 9, "c")]


@pytest.mark.engines("postgres")
def test_lists_of_one_source_share_its_staged_rows(lab, monkeypatch):
    monkeypatch.setattr("dvflow.raw_vault.shared_staging.ROWS_WORTH_SHARING", 1)
    lab.manifest(COUNTRIES + "  - {name: named, source: countries, key: [name], attributes: [code]}\n")
    for number, rows in enumerate((["a ,A", "b,B"], ["a ,A", " b,C"]), 1):
        deliver(lab, number, *rows)
        lab.run()
    assert history(lab) == [(1, "a", "A"), (1, "b", "B"), (2, "b", "C")]
    assert lab.project.check(lab.db) == []


def test_a_row_without_a_code_can_be_allowed(duck):
    deliver(duck.manifest(COUNTRIES.replace("[name]", "[name], allow_null_key: true")), 1, ",None", "-1,Unknown")
    duck.run()
    assert current(duck) == [("-1", "Unknown"), (None, "None")]


@pytest.mark.engines("postgres")
def test_the_guards_of_full_deliveries_count_codes(lab):
    lab.manifest(COUNTRIES.replace("delivery: full", "delivery: full\n    hold_when: {lost_keys_share: 0.5}"))
    deliver(lab, 1, "a,A", "b,B", "c,C")
    deliver(lab, 1, "d,D", "e,E", suffix="_second")
    assert "parts" in lab.cli("run", expect=3).text
    (lab.directory / "countries/2024-01-01_second.csv").unlink()
    deliver(lab, 3, "a,A", "b,B", "c,C")
    deliver(lab, 4, "b,B")
    assert "2 of the 3 keys of ref_country" in lab.cli("run", expect=3).text


@pytest.mark.engines("postgres")
def test_retention_keeps_the_history_and_holds_what_comes_too_late(lab):
    lab.manifest(COUNTRIES + "retention: {landing: 5d}\n")
    for number, name in ((1, "A"), (3, "B"), (20, "C")):
        deliver(lab, number, f"x,{name}")
    lab.run()
    lab.run()
    deliver(lab, 2, "x,too late")
    deliver(lab, 10, "x,late")
    (held,) = lab.run(expect=3).held
    assert "2024-01-02" in held.path
    assert history(lab, "name") == [(1, "A"), (10, "late"), (20, "C"), (3, "B")]


@pytest.mark.slow_when(engine=["duckdb", "snowflake"])
def test_edits(lab):
    lab.manifest(COUNTRIES.replace(", attributes: [name]", "").replace("code: text", "code: integer, size: integer"))
    deliver(lab, 1, "1,a,", "2,b,5", header="code,name,size")
    lab.run()
    lab.edit("key: [code]", "key: [code], attributes: [size]")
    assert effects(lab) == {"safe"}
    deliver(lab, 2, "1,a,", "2,b,5", header="code,name,size")
    lab.run()
    lab.edit("code: integer, size: integer", "code: text, size: 'decimal(8,1)'")
    assert effects(lab) == {"safe"}
    lab.run()
    lab.edit("code: text", "iso: {type: text, aliases: [code]}")
    lab.edit("key: [code]", "key: [iso]")
    assert effects(lab) == {"safe"}
    deliver(lab, 3, "1,a,", "2,b,5", header="code,name,size")
    lab.run()
    assert history(lab, "iso, size") == [(1, "1", None), (1, "2", None), (2, "2", 5)]

    lab.edit("key: [iso]", "key: [name], bk_treatment: standard")
    assert effects(lab, expect=1) == {"rebuild"}
    assert "The key columns of ref_country were [iso]" in lab.run(expect=1).failed[0].error
    lab.cli("rebuild")
    rebuilt = [(1, "A", None), (1, "B", 5)]
    assert history(lab, "name, size") == rebuilt

    lab.edit("key: [name]", "retired: true, key: [name]")
    deliver(lab, 4, "3,c,", header="code,name,size")
    assert "ref_country" not in [unit.id for unit in lab.run().units]
    assert history(lab, "name, size") == rebuilt
    lab.edit("retired: true, ", "")
    lab.run()
    assert history(lab, "name, size") == [*rebuilt, (4, "C", None)]
    lab.assert_sound()


@pytest.mark.engines("postgres")
def test_a_list_from_a_loaded_source_and_an_erasure_beside_it(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,Ann,1", "b,Bob,1", header="id,name,credit")
    lab.run()
    listed = "references: [{name: country, source: customers, key: [id], attributes: [name]}]\n"
    lab.manifest(CUSTOMERS + listed).run()
    assert current(lab, "id, name") == [("a", "Ann"), ("b", "Bob")]
    assert "Ann" in lab.cli("history", "--hub", "customer", "a").out
    assert "vault.vh_ref_country" in lab.cli("history", "--hub", "country", "a", expect=2).err

    lab.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")).cli("rebuild")
    lab.run()
    with pytest.MonkeyPatch.context() as patch, lab.write("keys.txt", "a\n").open() as keys:
        patch.setattr("sys.stdin", keys)
        assert "vault.ref_country has personal values" in lab.cli("erase", "--hub", "customer", expect=None).text


@pytest.mark.engines("postgres")
def test_a_rule_by_key_reads_the_list_whole(lab):
    lab.manifest(
        WITH_CUSTOMERS + "business_satellites:\n"
        "  - {name: home, parent: customer, rule: home.sql, attributes: {country: text}, per_key: true}\n"
    )
    lab.write(
        "home.sql",
        "SELECT h.customer_id, s.dv_applied_timestamp, r.name AS country FROM hub_customer h"
        " JOIN vh_sat_profile s ON s.dv_hashkey_hub_customer = h.dv_hashkey_hub_customer"
        " JOIN vc_ref_country r ON r.code = s.name",
    )
    assert "sat_bv_home" in [unit.id for unit in lab.project.plan(select="country+")]
    lab.deliver(1, "a,TR")
    for number, name in ((1, "Turkey"), (2, "Turkiye")):
        deliver(lab, number, f"TR,{name}")
        lab.run()
        assert lab.history("sat_bv_home", "country") == {"A": [(1, name)]}


def test_it_is_a_unit_of_its_own_kind(duck):
    units = cli("plan", duck.manifest(COUNTRIES).path, "--json").json["units"]
    assert [unit["kind"] for unit in units] == ["landing", "staging", "reference"]
    assert (units[-1]["target"], units[-1]["depends_on"]) == ("vault.ref_country", ["stg_crm_countries"])
    for selector in ("kind:reference", "country", "ref_country"):
        assert [unit.id for unit in duck.project.plan(select=selector)] == ["ref_country"]
    assert cli("lint", duck.path).code == 0
    assert "vc_ref_country" in cli("grants", duck.path, "--dialect", "postgres", "--loader", "l", "--reader", "r").out


def test_a_hub_and_a_satellite_may_have_its_name(duck):
    pit = "pits: [{name: days, parent: customer, satellites: [profile], every: 1d, start: 2024-01-01}]\n"
    listed = REFERENCE.replace("country,", "profile,") + "  - {name: customer, source: countries, key: [code]}\n"
    duck.manifest(WITH_CUSTOMERS.replace(REFERENCE, listed) + pit)
    duck.edit(SOURCE, "\n")
    duck.edit("hubs:", SOURCE.lstrip("\n") + "hubs:")  # the later of two sources would hide the earlier one's name
    *_, pit_unit = duck.project.units
    assert pit_unit.depends_on == ("hub_customer__customers", "sat_profile")


def test_check_status_and_report(duck):
    deliver(duck.manifest(COUNTRIES), 1, "a,A", "b,B")
    duck.run(select="kind:landing")
    assert "ref_country" in duck.cli("status", "--json", expect=None).out
    duck.run()
    duck.cli("report", "--out", duck.directory / "report.html")
    assert 'class="box reference"' in (duck.directory / "report.html").read_text()
    duck.sql("DELETE FROM vault.ref_country WHERE code = 'a'")
    assert "vault.ref_country" in duck.cli("check", expect=1).out


def test_a_trial_vault_has_it(duck):
    trial = TrialVault(duck.manifest(COUNTRIES).path, duck.directory / "trial")
    trial.deliver("countries", [{"code": "NA", "name": "Namibia"}], applied=day(1))
    trial.run()
    assert trial.sql("SELECT code, name FROM vault.vc_ref_country") == [("NA", "Namibia")]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "snowflake", "databricks"])
def test_its_scripts_are_written(duck, dialect):
    outcome = cli("sql", duck.manifest(FROM_A_TABLE).path, "--dialect", dialect, "--out", duck.directory / "out")
    assert outcome.code == 0, outcome.text
    (load,) = duck.directory.glob("out/**/*ref_country.sql")
    assert "dv_hashkey_ref_country" in load.read_text().lower()


def test_fabric_has_none(duck):
    outcome = cli("sql", duck.manifest(FROM_A_TABLE).path, "--dialect", "fabric", "--out", duck.directory / "out")
    assert (outcome.code, "cannot do reference tables" in outcome.err) == (2, True)


def test_a_snowflake_task_loads_it(duck):
    vault = duck.manifest(FROM_A_TABLE + "warehouses: {reference: small}\n").workspace.vault
    dialect = DIALECTS["snowflake"](vault.settings.schemas.ledger)
    (task,) = [sql for sql in task_statements(vault, dialect, "triggered") if '"VAULT"."REF_COUNTRY"' in sql]
    assert "SMALL" in task.upper().partition("$$")[0]
    assert script_violations({"task": task}) == []


@pytest.mark.engines("snowflake")
def test_it_follows_a_stream(lab):
    lab.manifest(FROM_A_TABLE).sql(
        "CREATE SCHEMA raw",
        "CREATE TABLE raw.countries (changed TIMESTAMP, code TEXT, name TEXT)",
        "INSERT INTO raw.countries VALUES ('2024-01-01', 'x ', 'A'), ('2024-01-03', 'x', 'A')",
    )
    lab.run()
    lab.sql("INSERT INTO raw.countries VALUES ('2024-01-02', ' x', 'B')")
    lab.run()
    assert history(lab) == [(1, "x", "A"), (2, "x", "B"), (3, "x", "A")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("source: countries", "source: countrys", "Did you mean 'countries'"),
        ("key: [code]", "key: [cod]", "Did you mean 'code'"),
        ("key: [code]", "key: []", "key"),
        ("key: [code], ", "", "'key'"),
        ("[name]", "[name, code]", "in both 'key' and 'attributes'"),
        ("code: text", "code: float", "cannot be part of a key"),
        ("code: text", "code: {type: text, tokenise: true}", "'code' is personal"),
        ("name: text", "name: {type: text, pii: true}", "'name' is personal"),
        ("references:", "references:\n  - {name: Country, source: countries, key: [code]}", "clashes"),
        ("references:", "tables: [{name: ref_country, stored_as: old.countries}]\nreferences:", "cannot be adopted"),
        ("references:", "satellites: [{parent: country, source: countries, attributes: [name]}]\nreferences:", "hub"),
    ],
)
def test_mistakes(duck, old, new, message):
    duck.manifest(COUNTRIES).edit(old, new)
    with pytest.raises(ManifestError, match=rf"vault\.yaml:\d+.*{message}"):
        _ = duck.project
