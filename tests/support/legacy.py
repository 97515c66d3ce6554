"""A vault as a dbt package would have left it, with hashes worked out in Python."""

import hashlib
from datetime import date

from dvflow.model.columns import TIMESTAMP, ColumnType
from tests.support.lab import day

MANIFEST = """
name: shop
hash: {recipe: RECIPE}
column_names:
  dv_load_timestamp: load_datetime
  dv_recordsource: record_source
  dv_hashdiff: hashdiff
  dv_hashkey_hub_customer: customer_hk
  dv_hashkey_hub_order: order_hk
tables:
  - {name: hub_customer, stored_as: raw_vault.h_customer}
  - {name: hub_order, stored_as: raw_vault.h_order, column_names: {order_id: order_number}}
  - {name: lnk_placed, stored_as: raw_vault.l_placed, column_names: {dv_hashkey_lnk_placed: placed_hk}}
  - name: sat_order
    stored_as: raw_vault.s_order
    column_names: {dv_applied_timestamp: effective_from, state: order_state}
badges: [{badge: crm}]
sources:
  - name: orders
    badge: crm
    files: orders/*
    applied_timestamp: filename
    columns: {number: integer, customer: text, state: text, amount: "decimal(8,2)", note: {type: text, optional: true}}
hubs: [{name: customer, business_key: customer_id}, {name: order, business_key: order_id}]
links:
  - {name: placed, source: orders, \
participants: [{hub: customer, bk_column: customer}, {hub: order, bk_column: number}]}
satellites:
  - {name: order, parent: order, source: orders, attributes: [state, amount]}
"""
HEADER = "number,customer,state,amount"


def digest(recipe, values):
    if recipe == "automate_dv":
        parts = [str(value).strip().upper() if value is not None else "^^" for value in values]
    elif all(value is None for value in values):
        return "0" * 32
    else:
        parts = [f'"{str(value).strip().upper()}"' if value is not None else "^^" for value in values]
    return hashlib.md5("||".join(parts).encode()).hexdigest()


def create(lab, recipe, tables):
    """`tables` has, by its name and columns, each table's rows. A value for a HASH column is in hex."""
    with lab.connection() as engine:
        dialect = engine.dialect
    is_binary = recipe == "automate_dv"
    zoned = "TIMESTAMP_TZ" if lab.engine == "snowflake" else "TIMESTAMPTZ"
    types = {
        "HASH": dialect.type(ColumnType("hash", 16)) if is_binary else "VARCHAR",
        "TIME": dialect.type(TIMESTAMP) if is_binary else zoned,
    }

    def value(type, given):
        if type == "HASH" and is_binary:
            return dialect.binary(given)
        return (
            f"CAST('{given}' AS {type})" if type.startswith(("DATE", "DECIMAL")) and given else dialect.literal(given)
        )

    lab.sql("CREATE SCHEMA IF NOT EXISTS raw_vault")
    for (table, listed), rows in tables.items():
        columns = [column.split() for column in listed.split(", ")]
        selects = (", ".join(map(value, (type for _, type in columns), row)) for row in rows)
        definitions = ", ".join(f"{name} {types.get(type, type)}" for name, type in columns)
        lab.sql(
            f"CREATE TABLE raw_vault.{table} ({definitions})",
            f"INSERT INTO raw_vault.{table} SELECT {' UNION ALL SELECT '.join(selects)}",
        )


def shop(lab, recipe):
    """Order 1 was open on the 1st and paid on the 2nd. Order 2 has no attributes."""
    stamp, loaded = "load_datetime TIME, record_source VARCHAR", (day(9), "old")

    def key(*values):
        return digest(recipe, values)

    def state(number, applied, name, amount):
        values = (amount, name) if recipe == "automate_dv" else (name, amount)
        hashdiff = digest(recipe, values)
        return key(number), hashdiff, name, amount, applied, day(applied.day + 5), "old"

    ghosts = [("0" * 32, "0" * 32, "(unknown)", -1, date(1900, 1, 1), day(1), "SYSTEM")]
    ghosts += [("f" * 32, "f" * 32, "(error)", -2, date(8888, 12, 31), day(1), "ERROR")] * (recipe != "automate_dv")
    states = [state(1, date(2024, 1, 1), "Open", "2.50"), state(1, date(2024, 1, 2), "Paid", "2.50")]
    states.append(state(2, date(2024, 1, 2), None, None))
    attributes = "order_state VARCHAR, amount DECIMAL(12,2), effective_from DATE"
    tables = {
        ("h_customer", f"customer_hk HASH, customer_id VARCHAR, {stamp}"): [(key("ann"), " ann", *loaded)],
        ("h_order", f"order_hk HASH, order_number INTEGER, {stamp}"): [(key(n), n, *loaded) for n in (1, 2)],
        ("l_placed", f"placed_hk HASH, customer_hk HASH, order_hk HASH, {stamp}"): [
            (key("ann", n), key("ann"), key(n), *loaded) for n in (1, 2)
        ],
        ("s_order", f"order_hk HASH, hashdiff HASH, {attributes}, {stamp}"): ghosts + states,
    }
    create(lab, recipe, tables)
    return lab.manifest(MANIFEST.replace("RECIPE", recipe))
