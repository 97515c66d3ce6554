"""How a source's columns have changed, read from the headers that the ledger keeps."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from dvflow.intake.header import columns_by_key
from dvflow.model import names
from dvflow.model.columns import header_key
from dvflow.model.vault import SourceModel
from dvflow.render.definition import Definition
from dvflow.runtime.land_tables import technical_columns
from dvflow.runtime.session import Session


@dataclass(frozen=True)
class ColumnChange:
    change: Literal["added", "removed", "retyped"]
    column: str
    delivery_id: int
    path: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.column} was {self.change} in {self.path}{f' ({self.detail})' if self.detail else ''}"


@dataclass
class Drift:
    """`unmapped` gives the deliveries that have each column which the manifest lacks. Counts are listed as they change."""

    source: str
    changes: list[ColumnChange] = field(default_factory=list)
    unmapped: dict[str, list[int]] = field(default_factory=dict)
    column_counts: dict[str, list[tuple[datetime, int]]] = field(default_factory=dict)


def source_drift(session: Session, model: SourceModel) -> Drift:
    source, ledger = model.source, session.ledger
    drift, declared = Drift(source.name), columns_by_key(source)
    own = {header_key(name) for name in technical_columns(model)}
    before: dict[str, tuple[str, str]] | None = None
    misfits, were_misfits = _retyped_text(session, model), set[str]()
    for delivery_id, path, landed_at, stored in ledger.rows(
        "SELECT delivery_id, path, landed_at, header FROM {deliveries}"
        " WHERE source = {source} AND kind IN ('file', 'table') ORDER BY delivery_id",
        source=source.name,
    ):
        header = {name: type for name, type in json.loads(stored).items() if header_key(name) not in own}
        # A declared column is the same one under any of its aliases.
        now = {_identity(model, name): (name, type) for name, type in header.items()}
        for name in (name for name in header if header_key(name) not in declared):
            drift.unmapped.setdefault(name.strip(), []).append(delivery_id)
        if before is None:
            before = {key: value for key, value in now.items() if header_key(value[0]) in declared}
        drift.changes += [ColumnChange("added", now[key][0], delivery_id, path) for key in now if key not in before]
        for key, (name, type) in before.items():
            if key not in now:
                drift.changes.append(ColumnChange("removed", name, delivery_id, path))
            elif type and now[key][1] and type != now[key][1]:
                drift.changes.append(ColumnChange("retyped", name, delivery_id, path, f"{type} to {now[key][1]}"))
        misfitting = misfits.get(delivery_id, [])
        drift.changes += [change for change in misfitting if change.column not in were_misfits]
        were_misfits = {change.column for change in misfitting}
        _count(drift, f"source {source.name}", landed_at, len(header))
        before = now
    query = "SELECT deployed_at, definition FROM {deployments} WHERE source = {source} ORDER BY revision"
    for deployed_at, definition in ledger.rows(query, source=source.name):
        for table, payload in Definition.parse(definition).payloads.items():
            if payload:
                _count(drift, table, deployed_at, len(payload))
    return drift


def _identity(model: SourceModel, header: str) -> str:
    column = columns_by_key(model.source).get(header_key(header))
    return header_key(column.name if column else header)


def _retyped_text(session: Session, model: SourceModel) -> dict[int, list[ColumnChange]]:
    """Text has no types, so a column counts as retyped when most of a delivery fails its declared one."""
    found = session.ledger.rows(
        "SELECT d.delivery_id, d.path, r.error_reason FROM {deliveries} d"
        f" JOIN {_braced(session.dialect.relation(names.rejected_rows(model)))} r ON r.dv_delivery_id = d.delivery_id"
        " WHERE d.source = {source} AND d.kind IN ('file', 'table') AND r.error_code = 'E_TYPE'"
        " GROUP BY d.delivery_id, d.path, r.error_reason, d.rows_read HAVING COUNT(*) > 1 AND COUNT(*) * 2 > d.rows_read",
        source=model.source.name,
    )
    changes: dict[int, list[ColumnChange]] = {}
    for id, path, reason in sorted(found):
        column, _, what = reason.rpartition(" is not ")
        changes.setdefault(id, []).append(ColumnChange("retyped", column, id, path, f"most values are not {what}"))
    return changes


def _braced(sql: str) -> str:
    return sql.replace("{", "{{").replace("}", "}}")


def _count(drift: Drift, table: str, moment: datetime, count: int) -> None:
    counts = drift.column_counts.setdefault(table, [])
    if not counts or counts[-1][1] != count:
        counts.append((moment, count))
