"""The ledger's tables. They are part of the stored format, so a change to them needs a migration."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from dvflow.model import names
from dvflow.model.columns import BOOLEAN, FLOAT, INTEGER, TEXT, TIMESTAMP, Column
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Settings, Vault
from dvflow.sqlgen import ddl
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.tables import Table, nullable, required
from dvflow.sqlgen.templates import render


@cache
def ledger_tables(schema: Schema) -> dict[str, Table]:
    def table(name: str, index: tuple[str, ...], *columns: Column) -> tuple[str, Table]:
        return name, Table(schema.relation(name), columns, (index,) if index else ())

    return dict(
        [
            table("format", (), *required(format_version=INTEGER, hashing=TEXT)),
            table(
                "deployments",
                ("source", "revision"),
                *required(source=TEXT, revision=INTEGER, fingerprint=TEXT, definition=TEXT, deployed_at=TIMESTAMP),
            ),
            table(
                "arrivals",
                ("source", "arrival_id"),
                *required(source=TEXT, arrival_id=INTEGER, path=TEXT, status=TEXT, run_id=TEXT, seen_at=TIMESTAMP),
                *nullable(signature=TEXT, digest=TEXT, applied_timestamp=TIMESTAMP, delivery_id=INTEGER, reason=TEXT),
                *nullable(held_under=TEXT),
            ),
            table(
                "deliveries",
                ("source", "delivery_id"),
                *required(source=TEXT, delivery_id=INTEGER, origin_id=INTEGER, kind=TEXT),
                *nullable(path=TEXT, digest=TEXT, applied_from=TIMESTAMP, applied_to=TIMESTAMP),
                *required(rows_read=INTEGER, rows_accepted=INTEGER, rows_trapped=INTEGER),
                *nullable(header=TEXT, distinct_keys=TEXT, reason=TEXT),
                *required(load_id=TEXT, run_id=TEXT, user_id=TEXT, landed_at=TIMESTAMP),
                *nullable(started_at=TIMESTAMP, finished_at=TIMESTAMP),
            ),
            table(
                "snapshots",
                ("source", "applied_timestamp"),
                *required(source=TEXT, delivery_id=INTEGER, applied_timestamp=TIMESTAMP, is_complete=BOOLEAN),
            ),
            table(
                "settlements",
                ("source", "reject_id"),
                *required(source=TEXT, reject_id=TEXT, delivery_id=INTEGER),
            ),
            table(
                "gaps",
                (),
                *required(source=TEXT, applied_to=TIMESTAMP, last_delivery_id=INTEGER, recalled_by=TEXT),
                *required(reason=TEXT, noted_at=TIMESTAMP),
            ),
            table(
                "consumed",
                ("unit_id", "delivery_id"),
                *required(unit_id=TEXT, delivery_id=INTEGER, load_number=INTEGER),
            ),
            table(
                "loads",
                ("target", "unit_id"),
                *required(unit_id=TEXT, load_number=INTEGER, target=TEXT, load_id=TEXT, run_id=TEXT),
                *required(load_timestamp=TIMESTAMP, finished_at=TIMESTAMP),
                *required(deliveries=INTEGER, rows_read=INTEGER, rows_inserted=INTEGER),
                *nullable(query_id=TEXT, started_at=TIMESTAMP),
            ),
            table(
                "outcomes",
                ("finished_at",),
                *required(unit_id=TEXT, target=TEXT, run_id=TEXT, status=TEXT),
                *required(started_at=TIMESTAMP, finished_at=TIMESTAMP),
                *nullable(deliveries=INTEGER, rows_read=INTEGER, error=TEXT),
            ),
            table("failing", (), *required(unit_id=TEXT, failing_since=TIMESTAMP)),
            table(
                "dedups",
                (),
                *required(
                    name=TEXT, version=TEXT, fingerprint=TEXT, rows_seen=INTEGER, raw_rows=INTEGER, refreshes=INTEGER
                ),
                *nullable(declared_seam=TIMESTAMP, seam=TIMESTAMP, as_of=TIMESTAMP, covered_to=TIMESTAMP),
                *nullable(frontier=TIMESTAMP, finished_at=TIMESTAMP, refresh_mode=TEXT, state=TEXT),
            ),
            table("refreshes", (), *required(name=TEXT, fingerprint=TEXT), *nullable(marks=TEXT, written_to=TIMESTAMP)),
            table("token_probes", (), *required(source=TEXT, fingerprint=TEXT, noted_at=TIMESTAMP)),
            table(
                "erasures",
                (),
                *required(hub=TEXT, business_key=TEXT, scope=TEXT, load_id=TEXT, user_id=TEXT, erased_at=TIMESTAMP),
            ),
            table("comments", (), *required(subject=TEXT, fingerprint=TEXT, texts=TEXT)),
            table("announcements", (), *required(unit_id=TEXT, target=TEXT), *nullable(version=TEXT, run_id=TEXT)),
            table("turns", (), *required(target=TEXT, turn=INTEGER)),
            table(
                "alerts", ("source",), *required(source=TEXT, channel=TEXT, kind=TEXT, finding=TEXT, sent_at=TIMESTAMP)
            ),
        ]
    )


def load_process_view(settings: Settings) -> Relation:
    """The view that shows one row for each load."""
    return settings.schemas.staging.relation("load_process")


def load_history_view(settings: Settings) -> Relation:
    """The view for dashboards: the work of every kind of unit, and each failure."""
    return settings.schemas.ledger.relation("load_history")


def load_history_query(dialect: Dialect, settings: Settings) -> str:
    context = {"landing_schema": settings.schemas.landing.name, "text_type": TEXT, "float_type": FLOAT}
    return render("deploy/load_history", dialect, settings, **context)


def create_ledger(dialect: Dialect, settings: Settings, exists: Callable[[Relation], bool]) -> Iterator[str]:
    """The statements for those of the ledger's objects that do not exist yet."""
    for table in ledger_tables(settings.schemas.ledger).values():
        if not exists(table.relation):
            yield from ddl.create_indexed_table(dialect, settings, table)
    if not exists(load_process_view(settings)):
        yield from ddl.create_lock_tables(dialect, settings, [names.deployment_lock(settings)])
        yield ddl.View(load_process_view(settings), render("deploy/load_process", dialect, settings)).create(dialect)
    if not exists(load_history_view(settings)):
        yield ddl.View(load_history_view(settings), load_history_query(dialect, settings)).create(dialect)


def loader_privileges(vault: Vault, dialect: Dialect) -> Iterator[tuple[str, Relation]]:
    """What a role that loads without DDL must be allowed to do with each table."""
    settings = vault.settings
    unusual = {
        "format": "SELECT",
        "deployments": "SELECT",
        "erasures": "SELECT",
        "comments": "SELECT",
        "deliveries": "SELECT, INSERT, UPDATE",
        "failing": "SELECT, INSERT, DELETE",
        "dedups": "SELECT, INSERT, DELETE" if vault.dedups else "SELECT",
        "refreshes": "SELECT, INSERT, DELETE" if vault.marts or vault.rules else "SELECT",
        "token_probes": "SELECT, INSERT" if isinstance(vault.token_store, str) else "SELECT",
        "turns": "SELECT, INSERT" if dialect.capabilities.lock_tables else "SELECT",
        "announcements": "SELECT, INSERT, DELETE",
    }
    if settings.retention.ledger is not None:
        unusual["loads"] = unusual["arrivals"] = unusual["outcomes"] = "SELECT, INSERT, DELETE"
    for name, table in ledger_tables(settings.schemas.ledger).items():
        yield unusual.get(name, "SELECT, INSERT"), table.relation
