import psycopg
import pytest

from dvflow.engines.postgres.driver import PostgresEngine
from dvflow.errors import DvflowError
from tests.support import orders
from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS, cli

pytestmark = pytest.mark.engines("postgres")


@pytest.fixture
def role(lab):
    """Makes a role that can log in, and returns its name and address."""

    def make(kind):
        name = f"{kind}_{lab.db.rpartition('/')[2]}"
        lab.sql(f"CREATE ROLE {name} LOGIN")
        return name, lab.db.replace("postgres@", f"{name}@")

    return make


def test_the_generated_grants_are_enough_and_no_more(lab, role):
    (loader, as_loader), (reader, as_reader), (trusted, as_trusted) = map(role, ("loader", "reader", "trusted"))
    lab.manifest(CUSTOMERS.replace("name: text", "name: {type: text, pii: true}")).deliver(1, "a,Ann", ",Bo")
    assert "dvflow deploy" in cli("run", lab.path, "--db", as_loader, "--no-ddl").out
    lab.cli("deploy")
    roles = ("--loader", loader, "--reader", reader, "--pii-reader", trusted)
    lab.sql(cli("grants", lab.path, "--dialect", "postgres", *roles).out)
    outcome = cli("run", lab.path, "--db", as_loader, "--no-ddl")
    assert outcome.code == 0, outcome.text
    with psycopg.connect(as_trusted) as connection:
        assert connection.execute("SELECT name FROM vault.vc_sat_profile_pii").fetchall() == [("Ann",)]
    denied = [(as_loader, "DELETE FROM vault.sat_profile")]
    denied += [
        (as_reader, f"SELECT * FROM {name}")
        for name in ("vault.vc_sat_profile_pii", "landing.customers", "errors.err_customers")
    ]
    for url, statement in denied:
        with psycopg.connect(url) as connection, pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(statement)
    lab.edit("      id: text", "      id: text\n      city: {type: text, optional: true}")
    lab.edit("[name, credit]", "[name, credit, city]")
    assert cli("run", lab.path, "--db", as_loader, "--no-ddl").code == 1
    lab.sql("CREATE VIEW public.mine AS SELECT credit FROM vault.vc_sat_profile")
    lab.cli("deploy")
    lab.deliver(2, "a,Ann,Oslo", header="id,name,city")
    assert cli("run", lab.path, "--db", as_loader, "--no-ddl").code == 0
    with psycopg.connect(as_reader) as connection:
        failed = "SELECT unit_id, is_still_failing FROM dvflow.load_history WHERE error LIKE '%dvflow deploy%'"
        assert connection.execute(failed).fetchall() == [("land_customers", False)]
        assert connection.execute("SELECT city FROM vault.vc_sat_profile").fetchall() == [("Oslo",)]


def test_sha1_is_refused_where_pgcrypto_cannot_be_created(lab, role):
    name, url = role("limited")
    schemas = ("landing", "staging", "vault", "errors", "dvflow")
    lab.sql(*(f"CREATE SCHEMA {schema} AUTHORIZATION {name}" for schema in schemas))
    lab.manifest(CUSTOMERS).deliver(1, "a,x")
    assert "CREATE EXTENSION pgcrypto" in cli("deploy", lab.path, "--db", url).err
    lab.manifest(CUSTOMERS + "hash: {algorithm: sha256}")
    assert cli("run", lab.path, "--db", url).code == 0


def test_a_password_reaches_no_output(lab):
    lab.manifest(CUSTOMERS)
    for url in (
        lab.db.replace("postgres@", "nobody:s3cret@"),
        lab.db + "?password=s3cret&bogus=1",
        "postgresql://u:s3cret%zz@127.0.0.1:1/d",
    ):
        outcome = cli("run", lab.path, "--db", url)
        assert outcome.code in (1, 2)
        assert "s3cret" not in outcome.text


def test_a_writer_that_holds_its_lock_too_long_is_reported(lab):
    orders.create(lab.manifest(orders.ORDERS + "timeouts: {lock: 50ms}"))
    orders.add(lab, ("o1", "new", 1))
    lab.cli("deploy")
    (hub,) = lab.project.plan("kind:hub")
    with lab.connection() as other, other.transaction(hub.relation):
        assert "Another writer" in lab.run(expect=1, jobs=3).failed[0].error
    lab.run(jobs=3)
    assert orders.statuses(lab) == [(1, "new")]


def test_a_row_that_the_previous_snapshot_had_is_skipped_only_where_that_is_its_state(lab):
    lab.manifest(FULL_CUSTOMERS.replace("[name, credit]", "[name]"))

    def load(number, *lines):
        lab.deliver(number, *lines, header="id,name,credit")
        return lab.run()

    load(1, "a,x,1", "b,y,1", "c,z,1")
    second = load(2, "a,x,1", "b,,1", "c,new,trapped")
    assert [unit.id for unit in second.units if "p.dv_delivery_id = 1" in (unit.sql or "")] == [
        "hub_customer__customers",
        "sat_profile",
    ]
    load(3, "a,x,1", "b,,1", "c,new,1", "d,w,1")
    lab.cli("retract", "--delivery", "3", "--reason", "Wrong")
    lab.run()
    load(4, "a,x,1", "b,,1", "c,new,1", "d,w,1")
    lab.edit("[name]", "[name, credit]")
    load(5, "a,x,1", "b,,1", "c,new,1", "d,w,1")
    assert lab.history() == {
        "A": [(1, "x"), (5, "x")],
        "B": [(1, "y"), (2, None), (5, None)],
        "C": [(1, "z"), (4, "new"), (5, "new")],
        "D": [(4, "w"), (5, "w")],
    }
    lab.assert_sound()


@pytest.mark.parametrize(
    "setting",
    [
        "database: elsewhere",
        "schemas: {marts: elsewhere.marts}",
        "tables: [{name: hub_customer, stored_as: elsewhere.public.customer}]",
        "dedup: [{name: trades, table: elsewhere.raw.trades_raw, key: [id]}]",
        "dedup: [{name: trades, table: raw.trades_raw, key: [id], reader_tables: [elsewhere.raw.desks]}]",
        "business_satellites: [{name: s, parent: customer, table: elsewhere.raw.s, attributes: {score: integer}}]",
    ],
)
def test_storage_in_another_database_is_refused_before_anything_is_written(lab, setting):
    lab.manifest(CUSTOMERS + setting).deliver(1, "a,x")
    for command in ("run", "deploy", "status"):
        assert "Connect to 'elsewhere'" in lab.cli(command, expect=2).err
    assert lab.value("SELECT COUNT(*) FROM pg_namespace WHERE nspname IN ('dvflow', 'landing', 'vault')") == 0


def test_doctor_finds_a_vault_in_another_database(lab):
    assert "Connect to 'elsewhere'" in lab.manifest(CUSTOMERS + "database: elsewhere").cli("doctor", expect=1).text


@pytest.mark.parametrize("table", ["elsewhere.public.scores", "elsewhere.vault.hub_customer"])
def test_a_rule_does_not_read_this_database_for_another(lab, table):
    rule = f"{{name: score, parent: customer, rule: score.sql, reads: [{table}], attributes: {{score: integer}}}}"
    lab.write("score.sql", f"SELECT customer_id, dv_applied_timestamp, 1 AS score FROM {table}")
    lab.manifest(f"{CUSTOMERS}business_satellites: [{rule}]")
    assert "Connect to 'elsewhere'" in lab.cli("run", expect=2).err


def test_a_rule_may_name_only_this_database_for_a_vault_table(lab):
    rule = "{name: score, parent: customer, rule: score.sql, attributes: {score: integer}}"
    query = "SELECT customer_id, dv_applied_timestamp, 1 AS score FROM {}.vault.hub_customer"
    lab.manifest(f"{CUSTOMERS}business_satellites: [{rule}]").deliver(1, "a,x")
    lab.write("score.sql", query.format("elsewhere"))
    assert "Connect to 'elsewhere'" in lab.cli("run", expect=2).err

    lab.write("score.sql", query.format(lab.db.rpartition("/")[2]))
    lab.run()
    assert lab.history("sat_bv_score", "score") == {"A": [(1, 1)]}


def test_a_script_runs_only_in_the_database_that_the_manifest_names(lab):
    def scripts():
        assert cli("sql", lab.path, "--dialect", "postgres", "--out", lab.directory / "out").code == 0
        deploy = [path.read_text() for path in sorted((lab.directory / "out/deploy").iterdir())]
        return [*deploy, cli("grants", lab.path, "--dialect", "postgres", "--reader", "postgres").out]

    lab.manifest(CUSTOMERS + "database: elsewhere")
    for script in filter(str.strip, scripts()):
        with pytest.raises(DvflowError, match="is for the database elsewhere"):
            lab.sql(script)

    lab.edit("elsewhere", lab.db.rpartition("/")[2].upper())
    lab.sql(*scripts())
    assert lab.count("vault.sat_profile") == 1


def test_a_vault_that_was_loaded_under_an_ignored_database_keeps_its_views_without_it(lab, monkeypatch):
    lab.manifest(CUSTOMERS + "database: elsewhere").deliver(1, "a,x")
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(PostgresEngine, "refuse_other_databases", lambda *_: None)
        lab.run()
    lab.sql("CREATE VIEW public.mine AS SELECT name FROM vault.vc_sat_profile")
    lab.manifest(CUSTOMERS).deliver(2, "a,y")
    lab.run()
    assert lab.rows("SELECT name FROM public.mine") == [("y",)]


def test_a_table_of_another_database_is_not_read_from_this_one(lab):
    lab.sql("CREATE TABLE public.customers AS SELECT 'a' AS id, 'x' AS name, TIMESTAMP '2024-01-01' AS at")
    lab.manifest(CUSTOMERS).edit("files: customers/*", "table: elsewhere.public.customers")
    lab.edit("applied_timestamp: filename", "applied_timestamp: {column: at}")
    lab.edit("      id: text", "      id: text\n      at: timestamp")
    assert "Connect to 'elsewhere'" in lab.cli("run", expect=2).err
    outcome = cli("init", lab.directory / "new", "--from", "elsewhere.public.customers", "--db", lab.db)
    assert "Connect to 'elsewhere'" in outcome.err

    own_database = lab.db.rpartition("/")[2].upper()
    lab.edit("elsewhere", own_database)
    lab.run()
    assert lab.history() == {"A": [(1, "x")]}


WIDE_COLUMNS = [f"c{number}" for number in range(340)]
WIDE_CUSTOMERS = CUSTOMERS.replace(
    "      id: text", "      id: text" + "".join(f"\n      {column}: text" for column in WIDE_COLUMNS)
).replace("[name, credit]", f"[name, {', '.join(WIDE_COLUMNS)}]")


def wide_row(key, long_values):
    """A value of 23 characters is the largest that must stay in its row."""
    return [key, "x", *["twenty-three characters"] * long_values, *["s"] * (len(WIDE_COLUMNS) - long_values)]


def test_a_file_with_a_row_too_wide_to_store_is_held_and_the_next_one_loads(lab):
    lab.manifest(WIDE_CUSTOMERS)
    # The first row fits no table, and the second fits landing but not the satellite.
    for number, row in enumerate([wide_row("a", 340), wide_row("b", 333), wide_row("c", 310)], 1):
        lab.deliver(number, ",".join(row), header=",".join(["id", "name", *WIDE_COLUMNS]))
    held = lab.run(expect=3).held
    assert ["row is too big" in file.reason for file in held] == [True, True]
    assert lab.history() == {"C": [(3, "x")]}


def test_a_table_with_a_row_too_wide_to_land_is_held_until_that_is_mended(lab):
    values = zip(wide_row("a", 333), ["id", "name", *WIDE_COLUMNS], strict=True)
    selected = ", ".join(f"'{value}' AS {column}" for value, column in values)
    lab.sql(f"CREATE TABLE public.customers AS SELECT TIMESTAMP '2024-01-01' AS at, {selected}")
    lab.manifest(WIDE_CUSTOMERS).edit("files: customers/*", "table: public.customers")
    lab.edit("applied_timestamp: filename", "applied_timestamp: {column: at}")
    lab.edit("      id: text", "      id: text\n      at: timestamp")
    (held,) = lab.run(expect=3).held
    assert "row is too big" in held.reason

    lab.sql(f"UPDATE public.customers SET {', '.join(f'{column} = NULL' for column in WIDE_COLUMNS[:30])}")
    lab.run()
    assert lab.history() == {"A": [(1, "x")]}


def test_a_file_with_json_too_deep_to_parse_is_held_and_the_next_one_loads(lab):
    lab.manifest(CUSTOMERS.replace("name: text", "name: json")).deliver(1, "a," + "[" * 50_000 + "]" * 50_000)
    lab.deliver(2, "b,1")
    (held,) = lab.run(expect=3).held
    assert "nested thousands deep" in held.reason
    assert lab.history() == {"B": [(2, 1)]}


def test_a_part_with_a_row_too_wide_holds_its_whole_snapshot_and_the_next_one_loads(lab):
    lab.manifest(WIDE_CUSTOMERS).edit("delivery: delta", "delivery: full\n    parts: true")
    header = ",".join(["id", "name", *WIDE_COLUMNS])
    lab.deliver(1, ",".join(wide_row("a", 0)), header=header, suffix="_a")
    lab.deliver(1, ",".join(wide_row("b", 333)), header=header, suffix="_b")
    lab.deliver(2, ",".join(wide_row("c", 0)), header=header)
    assert "row is too big" in lab.run(expect=3).held[-1].reason
    assert lab.history() == {"C": [(2, "x")]}
