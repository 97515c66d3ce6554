"""The bank example, and what it must come to by a plain-Python reading of its data."""

import csv
import json
import re
import shutil
from datetime import datetime, timedelta
from decimal import Decimal

from tests.support.lab import ROOT, day

EXAMPLE = ROOT / "examples" / "bank"
SEED = (EXAMPLE / "seed.sql").read_text().split(";")[:3]
PAYMENTS = re.findall(r"\(\d.*\)", SEED[2])


def install(lab, *, with_data=True):
    shutil.copytree(
        EXAMPLE,
        lab.directory,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("*.duckdb*", *["data"] * (not with_data)),
    )
    lab.sql(*SEED[: 3 if with_data else 2])
    return lab


def _accounts():
    snapshots = {}
    for path in sorted((EXAMPLE / "data" / "accounts").iterdir()):
        snapshots[datetime.fromisoformat(path.stem)] = {
            row["account_no"]: row for row in csv.DictReader(path.read_text().splitlines())
        }
    return snapshots


def _account_at(account, moment, column):
    rows = [rows[account] for applied, rows in _accounts().items() if applied <= moment and account in rows]
    return rows[-1][column] if rows else None


def _balance_at(account, moment):
    rows = [[cell.strip(" '") for cell in row.strip("()").split(",")] for row in PAYMENTS]
    latest = {row[2]: row for row in sorted(rows, key=lambda row: (row[1], int(row[0])))}
    amounts = [
        Decimal(row[4]) for row in latest.values() if row[3] == account and datetime.fromisoformat(row[5]) <= moment
    ]
    return sum(amounts) if amounts else None


def _offers():
    lines = [line for path in (EXAMPLE / "data" / "events").iterdir() for line in path.read_text().splitlines()]
    events = {(event := json.loads(line, parse_float=Decimal))["id"]: event for line in lines}
    timed = sorted((datetime.fromisoformat(one["at"].rstrip("Z")), id, one) for id, one in events.items())
    for at, id, offer in (entry for entry in timed if entry[2]["type"] == 1):
        own = [(when, one) for when, _, one in timed if one["account"] == offer["account"]]
        until = min((when for when, one in own if one["type"] == 1 and when > at), default=datetime.max)
        fees = [(when, one["details"]["amount"]) for when, one in own if one["type"] == 2]
        following = next((amount for when, amount in fees if at < when < until), None)
        yield (
            id,
            following,
            sum(amount for when, amount in fees if when < at) or None,
            _account_at(offer["account"], at, "product"),
        )


def assert_loaded(lab):
    grid = [(account, day(1) + timedelta(days=number)) for account in ("A1", "A2", "A3") for number in range(5)]
    on_hub = "JOIN vault.hub_account h ON h.dv_hashkey_hub_account = p.dv_hashkey_hub_account"
    pointed = " ".join(
        f"JOIN vault.{table} {alias} ON {alias}.dv_hashkey_hub_account = p.{table}_hashkey"
        f" AND {alias}.dv_applied_timestamp = p.{table}_applied_timestamp"
        f" AND {alias}.dv_load_timestamp = p.{table}_load_timestamp"
        for alias, table in (("t", "sat_account_terms"), ("b", "sat_bv_balance"))
    )
    pit = lab.rows(
        f"SELECT h.account_no, p.dv_snapshot_timestamp, t.product, b.balance"
        f" FROM marts.pit_account p {on_hub} {pointed} ORDER BY 1, 2"
    )
    assert pit == [(*point, _account_at(*point, "product"), _balance_at(*point)) for point in grid]
    owners = lab.rows(
        f"SELECT h.account_no, p.dv_snapshot_timestamp, c.customer_no FROM marts.brg_owner p {on_hub}"
        " LEFT JOIN vault.hub_customer c ON c.dv_hashkey_hub_customer = p.dv_hashkey_hub_customer ORDER BY 1, 2"
    )
    assert owners == [(*point, _account_at(*point, "customer_no")) for point in grid]
    offers = lab.rows(
        "SELECT activity_id, next_fee, fees_before, product FROM marts.dt_account_stream_offers ORDER BY 1"
    )
    assert offers == sorted(_offers())
