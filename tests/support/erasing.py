"""Erases keys through the command line, and searches all that a database holds."""

import io
from collections import defaultdict

import pytest

from dvflow.model.relation import Schema

SCHEMAS = list(map(Schema, ("landing", "staging", "vault", "errors", "marts", "dvflow", "dvflow_old", "legacy")))
# Views, locks, and the temporary tables that the Snowflake stand-in leaves behind.
NO_TABLES_OF_VALUES = ("vc_", "vh_", "stg_", "trp_", "err_", "bv_", "load_", "lock_", "dv_", "temp_work")


def erase(lab, keys, *options, hub="customer", expect=0):
    with pytest.MonkeyPatch.context() as patch:
        data = keys if isinstance(keys, bytes) else keys.encode()
        patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return lab.cli("erase", "--hub", hub, *options, expect=expect)


def tables(lab):
    """By table, its rows, with binary values in hex."""
    found = defaultdict(list)
    with lab.connection() as engine:
        catalog = engine.catalog(SCHEMAS)
        for table in (schema.relation(name) for schema in SCHEMAS for name in catalog.names(schema)):
            if not table.name.startswith(NO_TABLES_OF_VALUES):
                for row in engine.rows(f"SELECT * FROM {table}"):
                    cells = tuple(bytes(v).hex() if isinstance(v, bytes | bytearray) else str(v) for v in row)
                    found[str(table)].append(cells)
    return found


def holding(stored, text):
    """The tables in which the text occurs, in any case."""
    return {name for name, rows in stored.items() if text.lower() in str(rows).lower()}


def digests(stored):
    """Every hash in the database, with the tables that have it."""
    found = defaultdict(set)
    for name, rows in stored.items():
        for cell in {cell for row in rows for cell in row}:
            if len(cell) in (32, 40) and set(cell) <= set("0123456789abcdef") and not name.startswith("dvflow."):
                found[cell].add(name)
    return found
