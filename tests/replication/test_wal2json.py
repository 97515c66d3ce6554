"""A real PostgreSQL table, captured by wal2json and loaded with the page's manifest."""

import os
import random
from collections import Counter

import psycopg
import pytest
import yaml

from tests.support.feeds import reject_codes
from tests.support.replication import block, held_at, manifest

pytestmark = pytest.mark.engines("postgres")

KEYS = range(1, 9)
TRANSACTIONS = 60


@pytest.fixture
def source(lab):
    """A connection to the database with the table. Its slot ends with it."""
    with psycopg.connect(lab.db, autocommit=True) as connection:
        # The large column comes first, so that the others change places when it is omitted.
        connection.execute("CREATE TABLE customers (name TEXT, id INTEGER PRIMARY KEY, city TEXT)")
        connection.execute("CREATE SCHEMA raw CREATE TABLE customers (lsn pg_lsn, change jsonb)")
        try:
            connection.execute("SELECT pg_create_logical_replication_slot('vault', 'wal2json', temporary => TRUE)")
        except psycopg.errors.UndefinedFile:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("The wal2json plugin is not installed")
        yield connection
        # The server would drop it only after the connection has closed, when the database may be dropped already.
        connection.execute("SELECT pg_drop_replication_slot('vault')")


def with_city():
    """The page's manifest, with a second attribute that is read as the first is."""
    name = yaml.safe_load(block("wal2json"))["sources"][0]["columns"]["name"]
    city = name | {"expression": name["expression"].replace('"name"', '"city"')}
    whole = yaml.safe_load(manifest("wal2json", {"city": city}))
    whole["satellites"][0]["attributes"].append("city")
    return yaml.safe_dump(whole, sort_keys=False)


def contents(source):
    return {key: (name, city) for key, name, city in source.execute("SELECT id, name, city FROM customers")}


def change(source, dice):
    used = sorted(contents(source))
    free = [key for key in KEYS if key not in used]
    large = dice.randbytes(3000).hex()  # too random to be compressed into the row
    values = {
        "name": dice.choice([large, large, large, "Ann", 'Zoë "Z" O\'Neil', None]),
        "city": dice.choice(["Oslo", "Lyon", None]),
        "used": dice.choice(used or [0]),
        "free": dice.choice(free or [0]),
    }
    weights = {
        "INSERT INTO customers VALUES (%(name)s, %(free)s, %(city)s)": 5 * bool(free),
        "UPDATE customers SET id = %(free)s WHERE id = %(used)s": 3 * bool(free),
        "UPDATE customers SET name = %(name)s WHERE id = %(used)s": 2,
        "UPDATE customers SET city = %(city)s WHERE id = %(used)s": 3,
        "UPDATE customers SET city = %(city)s WHERE id > %(used)s": 1,
        "DELETE FROM customers WHERE id = %(used)s": 2,
    }
    source.execute(*dice.choices(list(weights), list(weights.values())), values)


def commit(source, dice, *, truncates):
    """Makes several changes in one transaction, and returns the server's own record of its time."""
    with source.transaction():
        (xid,) = source.execute("SELECT pg_current_xact_id()::xid::text").fetchone()
        for _ in range(dice.choice([1, 1, 2, 5])):
            change(source, dice)
        if truncates:
            source.execute("TRUNCATE customers")
            change(source, dice)
    return source.execute("SELECT pg_xact_commit_timestamp(%s::xid) AT TIME ZONE 'UTC'", [xid], binary=True).fetchone()[
        0
    ]


def capture(source, *, is_cut_short=False):
    copy, advance, _ = block("wal2json", "sql").split(";")
    source.execute(copy)
    if not is_cut_short:
        source.execute(advance)


def kinds_captured(source):
    kinds = Counter()
    for (event,) in source.execute("SELECT change FROM raw.customers"):
        old, new = ({c["name"]: c["value"] for c in event.get(part, ())} for part in ("identity", "columns"))
        kinds[event["action"]] += 1
        if event["action"] == "U":
            kinds["new key" if old["id"] != new["id"] else "same key", "whole" if "name" in new else "omitted"] += 1
    return kinds


@pytest.mark.slow_when(seed=[1, 2, 3])
@pytest.mark.parametrize(("seed", "identity"), [(0, "DEFAULT"), (1, "FULL"), (2, "DEFAULT"), (3, "DEFAULT")])
def test_at_every_commit_the_vault_equals_the_table(lab, source, seed, identity):
    lab.manifest(with_city())
    source.execute(f"ALTER TABLE customers REPLICA IDENTITY {identity}")
    dice, held = random.Random(seed), {}
    for number in range(1, TRANSACTIONS + 1):
        moment = commit(source, dice, truncates=number == 35)
        held[moment] = contents(source)
        if number % 7 == 0:
            with source.transaction(force_rollback=True):
                change(source, dice)
            source.execute("SELECT pg_logical_emit_message(TRUE, 'heartbeat', '')")
        if number % 20 == 0:
            capture(source, is_cut_short=number == 20)
            lab.run()

    updates = {(key, name) for key in ("new key", "same key") for name in ("whole", "omitted")}
    assert set(kinds_captured(source)) == {*"BCMIUDT", *updates}
    assert (len(held), reject_codes(lab, "customers")) == (TRANSACTIONS, [])
    for moment, rows in held.items():
        assert held_at(lab, moment, "name, city") == rows, moment
    for table in ("profile", "status"):
        assert {moment for (moment,) in lab.rows(f"SELECT dv_applied_timestamp FROM vault.vh_sat_{table}")} <= set(held)
    lab.assert_sound()
