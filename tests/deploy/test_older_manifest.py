"""A run refuses a manifest that is older than the deployed one. `dvflow deploy` may go back to it."""

import os

import pytest

from dvflow.errors import DvflowError
from dvflow.runner.deployment import deploy_source
from dvflow.runner.run import run_unit
from tests.released.format_1.story import HELD
from tests.released.vaults import restore
from tests.support import trades
from tests.support.lab import CUSTOMERS, cli

HEADER = "id,name,size"
WITH_COLUMN = CUSTOMERS.replace("      name: text", "      name: text\n      size: {type: text, optional: true}")
SIZED = WITH_COLUMN + "  - {name: fit, parent: customer, source: customers, attributes: [size]}\n"
WITH_SATELLITE = CUSTOMERS + "  - {name: names, parent: customer, source: customers, attributes: [name]}\n"
WITH_ALIAS = CUSTOMERS.replace("optional: true}", "optional: true, aliases: [limit]}")
WITH_CHECK = CUSTOMERS.replace("    columns:", "    checks: [{code: E_NAME, rule: \"name <> 'bad'\"}]\n    columns:")


def with_setting(line):
    return CUSTOMERS.replace("    columns:", f"    {line}\n    columns:")


def refusal(lab, manifest, **options):
    """The manifest is a stale copy: it was saved before the one that is deployed."""
    os.utime(lab.manifest(manifest).path, (0, 0))
    return lab.run(expect=1, **options).failed[0].error


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_worker_without_the_newer_column_lands_nothing(lab):
    lab.manifest(SIZED).deliver(1, "a,x,large", header=HEADER)
    lab.run()
    lab.deliver(2, "a,x,large", header=HEADER)
    assert "the column size" in refusal(lab, CUSTOMERS)
    assert lab.count("landing.customers") == 1
    lab.manifest(SIZED).run()
    assert lab.history("sat_fit", "size") == {"A": [(1, "large")]}


@pytest.mark.parametrize(
    ("newer", "named"),
    [
        (WITH_ALIAS, "alias limit"),
        (WITH_CHECK, "check E_NAME"),
        (CUSTOMERS.replace(", optional: true", ""), "credit as required"),
        (with_setting("parts: true"), "'parts'"),
        (with_setting("marker: done"), "'marker'"),
    ],
    ids=["alias", "check", "required", "parts", "marker"],
)
def test_a_run_refuses_a_superseded_manifest(duck, newer, named):
    duck.manifest(CUSTOMERS).cli("deploy")
    duck.manifest(newer).cli("deploy")
    duck.deliver(1, "a,x")
    assert named in refusal(duck, CUSTOMERS, select="land_customers")
    assert duck.count("landing.customers") == 0


@pytest.mark.parametrize(
    "edited", [WITH_CHECK, WITH_COLUMN, with_setting("read: {delimiter: ';'}")], ids=["check", "column", "read"]
)
def test_a_run_undoes_an_edit_in_the_file_that_was_deployed(duck, edited):
    for number, manifest in enumerate([CUSTOMERS, edited, CUSTOMERS], 1):
        duck.manifest(manifest).deliver(number, f"a,{number}")
        duck.run(expect=3 if "delimiter" in manifest else 0)
    assert duck.history() == {"A": [(1, "1"), (2, "2"), (3, "3")]}


def test_a_run_undoes_an_edit_of_a_rule(duck):
    rule = "business_satellites: [{name: label, parent: customer, rule: label.sql, attributes: {label: text}}]"
    duck.manifest(CUSTOMERS + rule).deliver(1, "a,x")
    for label in "one", "two", "one":
        columns = f"customer_id, dv_applied_timestamp, '{label}' AS label"
        duck.write("label.sql", f"SELECT {columns} FROM vault.hub_customer")
        duck.run()
    assert duck.rows("SELECT label FROM vault.vc_sat_bv_label") == [("one",)]


def test_a_fresh_copy_of_an_older_manifest_is_no_edit(duck, monkeypatch):
    duck.manifest(CUSTOMERS).run()
    duck.manifest(WITH_CHECK).run()
    assert "check E_NAME" in cli("run", duck.write("old.yaml", CUSTOMERS), "--db", duck.db).text
    monkeypatch.setattr("platform.node", lambda: "another worker")
    assert "check E_NAME" in duck.manifest(CUSTOMERS).run(expect=1).failed[0].error


def test_an_edit_does_not_take_away_a_column_that_a_satellite_has(duck):
    duck.manifest(SIZED).deliver(1, "a,x,large", header=HEADER)
    duck.run()
    assert "the column size" in duck.manifest(CUSTOMERS).run(expect=1).failed[0].error


def test_a_satellite_that_an_older_worker_lacks_catches_up(duck):
    for number, manifest in enumerate([CUSTOMERS, WITH_SATELLITE, CUSTOMERS, WITH_SATELLITE], 1):
        duck.manifest(manifest).deliver(number, f"a,{number}")
        os.utime(duck.path, (0, 0))
        duck.run()
    assert duck.history("sat_names") == {"A": [(1, "1"), (2, "2"), (3, "3"), (4, "4")]}


def test_only_a_deploy_goes_back_to_a_superseded_manifest(duck):
    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    duck.run()
    duck.manifest(SIZED).run()
    duck.deliver(2, "a,y")
    assert "column size" in refusal(duck, CUSTOMERS)
    assert "column size" in refusal(duck, CUSTOMERS, ddl=False)
    assert (duck.count("landing.customers"), duck.count("dvflow.deployments")) == (1, 2)
    duck.cli("deploy")
    duck.run()
    assert duck.history() == {"A": [(1, "x"), (2, "y")]}


def test_an_older_manifest_is_refused_before_the_first_delivery_too(duck, failed_checks):
    duck.manifest(SIZED).cli("deploy")
    duck.deliver(1, "a,x,large", header=HEADER)
    assert "the column size" in refusal(duck, CUSTOMERS)
    assert failed_checks(duck) == ["age of the manifest"]


def test_a_run_applies_a_removal_even_after_an_older_worker_has_undone_it(duck):
    for number, manifest in enumerate([WITH_CHECK, CUSTOMERS, WITH_CHECK, CUSTOMERS], 1):
        duck.manifest(manifest).deliver(number, f"a,{number}")
        os.utime(duck.path, (0, 0))
        duck.run()
    assert duck.history() == {"A": [(1, "1"), (2, "2"), (3, "3"), (4, "4")]}


def test_a_run_removes_a_column_for_whose_lack_a_file_is_held(duck):
    duck.manifest(CUSTOMERS.replace("      name: text", "      name: text\n      size: text")).deliver(1, "a,x")
    duck.run(expect=3)
    duck.manifest(CUSTOMERS).run()
    assert duck.history() == {"A": [(1, "x")]}


def test_a_new_check_needs_no_ddl(duck):
    duck.manifest(CUSTOMERS).cli("deploy")
    duck.manifest(WITH_CHECK).deliver(1, "a,x", "b,bad")
    duck.run(ddl=False)
    assert duck.history() == {"A": [(1, "x")]}


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_run_that_a_deploy_overtakes_lands_nothing(lab):
    lab.manifest(CUSTOMERS).deliver(1, "a,x,large", header=HEADER)
    older = lab.workspace
    with older.session(lab.db) as session:
        deploy_source(session, older.source_model("customers"))
        session.close()
        lab.manifest(WITH_CHECK).cli("deploy")
        with pytest.raises(DvflowError, match="deployed a different manifest"):
            run_unit(session, older.units[0])
    assert lab.count("landing.customers") == 0


def test_after_a_rollback_the_withdrawn_setting_is_the_older_one(duck):
    point, comma = (with_setting(f"read: {{decimal_mark: '{mark}'}}") for mark in ".,")
    duck.manifest(comma).cli("deploy")
    duck.manifest(point).cli("deploy")
    duck.deliver(1, 'a,x,"1,250"', header="id,name,credit")
    assert "'read'" in refusal(duck, comma)
    duck.cli("deploy")
    assert "'read'" in refusal(duck, point)
    duck.manifest(comma).run()
    assert duck.history(column="credit") == {"A": [(1, 1.25)]}


def test_a_released_vault_knows_an_older_manifest_from_its_first_run_on(duck):
    older = restore(duck).path.read_text()
    duck.run(expect=HELD, select="land_customers")
    duck.edit("delivery: delta", "delivery: delta\n    marker: done")
    duck.project.run(duck.db, select="land_customers")
    assert "'marker'" in refusal(duck, older, select="land_customers")


@pytest.mark.slow_when(engine=["postgres", "snowflake"])
def test_a_dedup_entry_keeps_its_newer_key(lab, failed_checks):
    older = trades.manifest("v3")
    trades.create(lab.manifest(older))
    trades.append(lab, [(1, 1, 1, "x"), (2, 1, 1, "y")])
    lab.run()
    lab.manifest(older.replace("[a, b]", "[a]")).run()
    assert "Dedup 'trades' is deployed with" in refusal(lab, older)
    assert (lab.count("raw.trades"), failed_checks(lab)) == (1, ["age of the manifest"])
    lab.cli("deploy")
    lab.run()
    assert lab.count("raw.trades") == 2
