"""The ledger's tables: part of the stored format. docs/architecture.md says what each is for."""

from __future__ import annotations

from functools import cache

from dvflow.model.columns import BOOLEAN, INTEGER, TEXT, TIMESTAMP, Column
from dvflow.model.relation import Schema
from dvflow.render.tables import Table, nullable, required

FORMAT_VERSION = 1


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
                *nullable(query_id=TEXT),
            ),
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
            table("turns", (), *required(target=TEXT, turn=INTEGER)),
            table(
                "alerts", ("source",), *required(source=TEXT, channel=TEXT, kind=TEXT, finding=TEXT, sent_at=TIMESTAMP)
            ),
        ]
    )
