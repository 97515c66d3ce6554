"""Each role does its work on the stand-in with what `dvflow grants` prints for it, under rule 9 of the checker."""

import pytest

from dvflow.model.relation import Schema
from dvflow.operations import announcing
from dvflow.operations.waiting import dedup_waiting, source_waiting
from dvflow.session import RunOptions
from tests.support import bank, orders, snowflake, staged
from tests.support.granting import ALL_ROLES, database, grant, roles_of, statements
from tests.support.lab import CUSTOMERS, cli, day
from tests.support.snowflake_needs import Need
from tests.support.snowflake_roles import Roles
from tests.support.snowflake_shim import fail_with, once

on_the_stand_in = pytest.mark.skipif(snowflake.REAL_CONNECTION is not None, reason="Reaches into the fake")
pytestmark = [pytest.mark.engines("snowflake"), on_the_stand_in]

SOURCES = """
name: shop
retries: {first_wait: 1ms, max_wait: 2ms}
retention: {landing: 3d, ledger: 1ms}
tokens: {path: tokens.sqlite}
alerts: [{name: team, url: '${HOOK}'}]
badges: [{badge: erp}]
sources:
  - name: customers
    badge: erp
    files: customers/*
    delivery: full
    applied_timestamp: filename
    persistent_staging: {key: [id]}
    columns: {id: text, name: {type: text, pii: true}, credit: integer, card: {type: text, tokenise: true}}
  - name: orders
    badge: erp
    table: raw.orders
    mode: kappa
    applied_timestamp: {column: placed_at}
    columns: {order_no: text, status: text, placed_at: timestamp}
  - name: products
    badge: erp
    table: raw.products
    landing: upsert
    key: [sku]
    applied_timestamp: read
    columns: {sku: text, label: text}
hubs: [{name: customer, business_key: customer_id}, {name: order, business_key: order_id}]
hub_sources: [{hub: customer, source: customers, bk_column: id}, {hub: order, source: orders, bk_column: order_no}]
satellites:
  - {name: profile, parent: customer, source: customers, attributes: [name, credit], description: Who they are}
  - {name: order_status, parent: order, source: orders, attributes: [status]}
  - {name: old, parent: order, source: orders, attributes: [status], retired: true}
references: [{name: product, source: products, key: [sku], attributes: [label]}]
dimensions: [{name: customer, hub: customer, satellites: [profile, profile_pii]}]
marts:
  - {name: names, sql: names.sql, materialize: table}
  - {name: states, sql: states.sql}
"""


def deploy(lab, *options):
    """Deploys with only the privileges of the first script, and then runs the second."""
    place = f"\ndatabase: {database(lab)}\nwarehouses: {{default: small, satellite: large}}\n"
    lab.write("vault.yaml", lab.path.read_text() + place * ("--tasks" not in options))
    roles = roles_of(lab)
    if "--tasks" in options:  # which is tried without warehouses, on the connection's own database
        roles.receive(None, 'GRANT USAGE ON DATABASE "OWN" TO ROLE "PUBLIC"')
    grant(lab, "--admin", "admin", "--before-deploy")
    with roles.acting_as("admin"):
        lab.cli("deploy")
    grant(lab, *ALL_ROLES, *options)
    return roles


def load(lab, *options, expect=0):
    with roles_of(lab).acting_as("loader"):
        lab.cli("run", "--no-ddl", *options, expect=expect)


def act_as_airflow(lab):
    workspace = lab.workspace
    with roles_of(lab).acting_as("loader"), workspace.session(lab.db, RunOptions(ddl=False)) as session:
        announcing.start_following(session, workspace.units)
        announcing.take_changes(session, workspace.units, is_retry=False)
        assert not announcing.has_untold_changes(session, workspace.units)
        for model in workspace.source_models():
            assert not source_waiting(session, model, workspace.units).has_work
        for entry in workspace.vault.dedups:
            assert not dedup_waiting(session, entry, workspace.units).has_work


def inspect(lab, *more):
    report = ["report", "--out", lab.directory / "report.html"]
    commands = [["status"], ["check"], ["diff"], ["rejects"], ["drift"], ["deploy", "--dry-run"], report, *more]
    with roles_of(lab).acting_as("inspector"):
        for command in commands:
            lab.cli(*command)


def readable(roles, role, *schemas):
    names = [name for name in roles.objects if name.partition(".")[0].lower() in schemas]
    return {name.lower() for name in names if roles.can(role, "SELECT", name)}


def test_a_kappa_source_is_deployed_loaded_and_read(lab):
    orders.create(lab.manifest(orders.ORDERS))
    roles = deploy(lab)
    orders.add(lab, ("o1", "new", 1))
    load(lab)
    act_as_airflow(lab)
    with roles.acting_as("reader"):
        assert orders.statuses(lab) == [(1, "new")]
    assert not readable(roles, "reader", "landing", "staging", "raw")


@pytest.mark.slow
def test_every_kind_of_source_and_every_write_privilege_is_used(lab, hook, account):
    orders.create(lab.manifest(SOURCES))
    lab.sql("CREATE TABLE raw.products (sku TEXT, label TEXT)", "INSERT INTO raw.products VALUES ('p', 'Pen')")
    lab.write("names.sql", "SELECT name FROM marts.dim_customer")
    lab.write("states.sql", "SELECT status FROM vault.vc_sat_old")
    roles, header = deploy(lab), "id,name,credit,card"
    lab.deliver(1, "a,Ann,1,4111", header=header)
    orders.add(lab, ("o1", "new", 1))
    once(account, 'INSERT INTO "' + database(lab) + '"."MARTS"."NAMES"', fail_with(100038))
    load(lab, expect=1)
    lab.deliver(9, "a,Anne,1,4111", "b,Bo,much,", header=header)
    orders.add(lab, ("o2", "new", 9), ("o3", "new", 9))
    lab.sql("UPDATE raw.products SET label = 'Pencil'")
    load(lab)
    export = lab.directory / "rejects.csv"
    with roles.acting_as("loader"):
        lab.cli("rejects", "--source", "customers", "--export", export, "--show-pii")
        export.write_text(export.read_text().replace("much", "2"))
        lab.cli("resubmit", "--source", "customers", export)
    orders.add(lab, ("o2", "contradicted", 9))
    load(lab)
    act_as_airflow(lab)
    inspect(lab, ["history", "--hub", "customer", "a"], ["profile", "--source", "customers"])
    assert hook.heard

    # Rows of an upserted table are applied when they are read, so none is old, trapped or contradicted here.
    unused = {need for need in roles.unused_writes("loader") if not need.on.endswith("PRODUCTS")}
    assert unused == set()
    personal = {f"vault.{view}sat_profile_pii" for view in ("", "vc_", "vh_")}
    personal |= {"marts.dim_customer", "marts.names", "errors.err_customers", "errors.err_customers_history"}
    opened = {role: readable(roles, role, "vault", "marts", "errors") for role in ("reader", "trusted")}
    assert opened["trusted"] - opened["reader"] == personal
    assert {"marts.states", "vault.vc_sat_old", "vault.vh_ref_product"} <= opened["reader"]


@pytest.mark.slow
def test_dedup_rules_dynamic_tables_and_marts(lab):
    roles = deploy(bank.install(lab))
    load(lab)
    act_as_airflow(lab)
    inspect(lab, ["coverage"], ["history", "--hub", "account", "A1"])
    with roles.acting_as("reader"):
        bank.assert_loaded(lab)
    assert readable(roles, "reader", "raw") == {"raw.payments", "raw.payments_dedup_covered_to"}
    assert not [need for need in roles.unused_writes("loader") if need.on.startswith(("RAW.", "MARTS.", "VAULT."))]
    with roles.acting_as("admin"):
        lab.cli("deploy")
        lab.cli("rebuild", "--select", "sat_account_terms")
        lab.cli("doctor")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["copy", "pipe", "external_table"])
def test_files_from_a_stage(lab, method):
    ingest = f"{{stage: raw.inbox, format: csv, method: {method}, url: 's3://bucket/', storage_integration: cloud}}"
    if method == "external_table":
        ingest = ingest.replace("csv", "parquet")
    lab.manifest(orders.ORDERS.replace("    mode: kappa\n", f"    ingest: {ingest}\n"))
    roles = deploy(lab)
    if method != "external_table":
        staged.put(lab, "a.csv", staged.HEADER, "o1,new,2024-01-01", days_old=1, notify=False)
    load(lab)
    assert lab.count("vault.hub_order") == (method != "external_table")
    act_as_airflow(lab)
    inspect(lab)
    assert ("LOADER", Need("USAGE", "INTEGRATION CLOUD")) in roles.used
    lab.edit("name: order_status,", "name: renamed,")
    with roles.acting_as("admin"):
        lab.cli("deploy")


def test_the_loader_creates_and_runs_tasks_only_if_it_is_asked_for(lab):
    orders.create(lab.manifest(orders.ORDERS.replace("status: text", "status: {type: text, pii: true}")))
    roles = deploy(lab, "--tasks", "--no-masking")
    assert "TASK" not in cli("grants", lab.path, "--dialect", "snowflake", *ALL_ROLES).out
    assert cli("sql", lab.path, "--dialect", "snowflake", "--tasks", "triggered", "--out", lab.directory).code == 0
    (script,) = lab.directory.rglob("*tasks*.sql")
    orders.add(lab, ("o1", "new", 1))
    with roles.acting_as("loader"):
        lab.sql(*statements(script.read_text()), 'EXECUTE TASK "DVFLOW"."TASK_LAND_ORDERS"')
    assert lab.count("vault.hub_order") == 1
    needs = {need for role, need in roles.used if role == "LOADER"}
    assert {Need("INSERT", "VAULT.HUB_ORDER"), Need("SELECT", "DVFLOW.MASK_PROBE")} <= needs
    assert not [need for need in roles.unused_writes("loader") if "TASK" in need.privilege]
    lab.edit("name: shop", "name: shop\nwarehouses: {default: small}")
    assert "MANAGED" not in cli("grants", lab.path, "--dialect", "snowflake", "--loader", "l", "--tasks").out


def test_a_redeploy_creates_nothing_that_exists(lab):
    roles = deploy(lab.manifest(CUSTOMERS))
    lab.edit("decimal(8,2)", "text")
    with roles.acting_as("admin"):
        lab.cli("deploy")
    assert ("ADMIN", Need("CREATE SCHEMA", "DATABASE")) not in roles.used


@pytest.mark.slow
def test_a_replaced_sql_mart_keeps_its_readers_until_it_holds_personal_data(lab):
    manifest = CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")
    lab.manifest(manifest + "marts: [{name: m, sql: m.sql, materialize: table}]")
    lab.write("m.sql", "SELECT credit FROM vault.vc_sat_profile")
    roles = deploy(lab)

    def readers_after(old="", new="", query=None):
        lab.edit(old, new)
        if query:
            lab.write("m.sql", query)
        with roles.acting_as("admin"):
            lab.cli("deploy")
        return [role for role in ("reader", "trusted") if roles.can(role, "SELECT", "marts.m")]

    assert readers_after(query="SELECT credit, 1 AS one FROM vault.vc_sat_profile") == ["reader", "trusted"]
    assert roles.can("loader", "INSERT", "marts.m")
    lab.edit("materialize: table", "materialize: view")
    grant(lab, "--admin", "admin", "--before-deploy")
    assert readers_after() == ["reader", "trusted"]
    assert readers_after(query="SELECT name FROM vault.vc_sat_profile_pii") == []
    grant(lab, *ALL_ROLES)
    assert readers_after("materialize: view", "materialize: table") == ["trusted"]


def test_future_grants_count_only_if_they_let_the_role_read_in_that_schema(lab):
    roles = roles_of(lab)
    roles.inherited |= {("READER", "STAFF"), ("STAFF", "EVERYONE")}
    answers = [
        (True, [("SCHEMA RAW", "SELECT", "TABLE", "READER")]),
        (True, [("SCHEMA RAW", "SELECT", "DYNAMIC_TABLE", "EVERYONE")]),
        (True, [("DATABASE", "SELECT", "VIEW", "PUBLIC"), ("SCHEMA RAW", "SELECT", "TABLE", "OTHER")]),
        (False, [("DATABASE", "SELECT", "TABLE", "READER"), ("SCHEMA RAW", "INSERT", "TABLE", "OTHER")]),
        (False, [("SCHEMA RAW", "REFERENCES", "TABLE", "READER"), ("SCHEMA RAW", "SELECT", "EVENT_TABLE", "READER")]),
        (False, [("SCHEMA MARTS", "SELECT", "TABLE", "READER")]),
    ]
    with lab.connection() as engine:
        for expected, roles.future in answers:
            assert engine.has_future_table_grants(Schema("raw"), "reader") is expected, roles.future


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("SELECT * FROM s.open o JOIN s.shut c ON TRUE", "lacks SELECT on S.SHUT"),
        ('DELETE FROM "S"."OPEN"', "lacks DELETE on S.OPEN"),
        ("SELECT * FROM other.t", "lacks USAGE on SCHEMA OTHER"),
        ("SELECT SYSTEM$STREAM_HAS_DATA('s.changes')", "lacks SELECT on S.SHUT"),
        ("SELECT * FROM s.borrowed", "OWNER lacks SELECT on S.SHUT"),
        ("DESCRIBE TABLE s.shut", "lacks any privilege on S.SHUT"),
        ("LIST @s.inbox", "lacks USAGE on INTEGRATION CLOUD"),
        ("CREATE SCHEMA IF NOT EXISTS new", "lacks CREATE SCHEMA on DATABASE"),
        ("CREATE TABLE IF NOT EXISTS s.open (a INT)", "exists already"),
        ("CREATE OR REPLACE TABLE s.open (a INT)", "lacks OWNERSHIP on S.OPEN"),
        ("CREATE TASK s.t\nAS EXECUTE IMMEDIATE $$BEGIN SELECT 1; END;$$", "lacks EXECUTE MANAGED TASK"),
        ("EXECUTE IMMEDIATE $$BEGIN IF (n > 0) THEN UPDATE s.open SET a = 1; END IF; END;$$", "lacks UPDATE"),
        ("UNDROP TABLE s.open", "this kind of statement"),
    ],
)
def test_rule_9_can_fail(engine, statement, fault):
    roles = Roles()
    for setup in statements(
        """CREATE SCHEMA s; CREATE SCHEMA other; CREATE TABLE s.open (a INT); CREATE TABLE s.shut (a INT);
        CREATE TABLE other.t (a INT); CREATE STREAM s.changes ON TABLE s.shut;
        CREATE VIEW s.borrowed AS SELECT * FROM s.shut; GRANT OWNERSHIP ON VIEW s.borrowed TO ROLE owner;
        CREATE STAGE s.inbox URL = 's3://b' STORAGE_INTEGRATION = cloud; GRANT USAGE ON STAGE s.inbox TO ROLE r;
        GRANT USAGE ON DATABASE d TO ROLE r; GRANT USAGE, CREATE TABLE, CREATE TASK ON SCHEMA s TO ROLE r;
        GRANT SELECT, INSERT ON TABLE s.open TO ROLE r; GRANT SELECT ON TABLE other.t TO ROLE r;
        GRANT SELECT ON STREAM s.changes TO ROLE r; GRANT SELECT ON VIEW s.borrowed TO ROLE r;"""
    ):
        roles.receive(None, setup)
    with roles.acting_as("r"):
        roles.examine(f"SELECT 's.shut', '{day(1)}' FROM s.open")
    assert Need("INSERT", "S.OPEN") in roles.unused_writes("r")
    with pytest.raises(AssertionError, match=fault), roles.acting_as("r"):
        roles.examine(statement)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["snowflake", "--reader", "r", "--tasks"], "Add --loader"),
        (["snowflake", "--loader", "l", "--before-deploy"], "Add --admin"),
        (["postgres", "--loader", "l", "--tasks"], "has no tasks"),
        (["postgres", "--admin", "a", "--before-deploy"], "as the owner"),
    ],
)
def test_options_that_do_not_fit_are_refused(engine, duck, options, message):
    outcome = cli("grants", duck.manifest(CUSTOMERS).path, "--dialect", *options)
    assert (outcome.code, outcome.out, message in outcome.err) == (2, "", True)
