"""How a source's columns have changed, read from the headers that the ledger keeps."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from dvflow.intake.header import declared_columns
from dvflow.landing.pending_rows import PendingRows
from dvflow.landing.readers.source_table import technical_columns
from dvflow.ledger.deliveries import Delivery
from dvflow.ledger.deployments import Definition
from dvflow.ledger.overview import DeliveredHeader
from dvflow.model import names
from dvflow.model.columns import Column, header_key, header_key_with_signs
from dvflow.model.vault import SourceModel
from dvflow.session import Session
from dvflow.sqlgen.misfits import without_hint
from dvflow.sqlgen.row_rules import key_array_faults


@dataclass(frozen=True)
class ColumnChange:
    change: Literal["added", "removed", "retyped"]
    column: str
    delivery_id: int
    path: str
    detail: str = ""

    def __str__(self) -> str:
        text = f"{self.column} was {self.change} in {self.path}"
        return f"{text} ({self.detail})" if self.detail else text


@dataclass
class Drift:
    """The history of a source's columns.

    Attributes:
        changes: Each change, in the order of the deliveries.
        unmapped: For each column that the manifest lacks, the ids of the deliveries that have it.
        column_counts: For the source and each satellite, the number of columns at each time that it changed.
    """

    source: str
    changes: list[ColumnChange] = field(default_factory=list)
    unmapped: dict[str, list[int]] = field(default_factory=dict)
    column_counts: dict[str, list[tuple[datetime, int]]] = field(default_factory=dict)

    def count_columns(self, table: str, moment: datetime, count: int) -> None:
        counts = self.column_counts.setdefault(table, [])
        if not counts or counts[-1][1] != count:
            counts.append((moment, count))


class _Header(NamedTuple):
    name: str
    type: str  # empty in a file that has no types


_Headers = dict[Column | str, _Header]  # by their declared column, or else by their key


def source_drift(session: Session, model: SourceModel) -> Drift:
    """For a source that has been deployed."""
    source, ledger = model.source.name, session.ledger
    deliveries = [delivery for delivery in ledger.deliveries.of(source) if delivery.is_original]
    headers, revisions = ledger.deliveries.headers(source), ledger.deployments.history(source)
    misfits = _misfitting_text(session, model, deliveries, revisions[-1][1])

    drift = Drift(source)
    before: _Headers | None = None
    misfit_before: set[str] = set()
    for delivery in deliveries:
        named = _named_columns(model, headers[delivery.delivery_id])
        for header, column in named:
            if column is None:
                drift.unmapped.setdefault(header.name.strip(), []).append(delivery.delivery_id)
        now = _by_column(named)
        drift.changes += _header_changes(delivery.delivery_id, delivery.path or "", before, now)
        misfit_now = misfits.get(delivery.delivery_id, [])
        drift.changes += [change for change in misfit_now if change.column not in misfit_before]
        drift.count_columns(f"source {source}", delivery.landed_at, len(now))
        before, misfit_before = now, {change.column for change in misfit_now}
    for deployed_at, definition in revisions:
        for table, payload in definition.payloads.items():
            if payload:
                drift.count_columns(table, deployed_at, len(payload))
    return drift


def changes_between(model: SourceModel, headers: Iterable[DeliveredHeader]) -> Iterator[ColumnChange]:
    """The changes that headers alone show. It does not find text that has stopped being of its column's type."""
    before = None
    for header in headers:
        now = _by_column(_named_columns(model, header.columns))
        yield from _header_changes(header.delivery_id, header.path, before, now)
        before = now


def _named_columns(model: SourceModel, delivered: dict[str, str]) -> list[tuple[_Header, Column | None]]:
    """Each name that counts, with its declared column if it has one."""
    technical = {header_key(name) for name in technical_columns(model)}
    return [
        (_Header(name, delivered[name]), column)
        for name, column in zip(delivered, declared_columns(list(delivered), model.source), strict=True)
        if column or not (header_key(name) in technical or model.source.ignores(name))
    ]


def _by_column(named: list[tuple[_Header, Column | None]]) -> _Headers:
    """A column is the same under any alias."""
    return {column or header_key_with_signs(header.name): header for header, column in named}


def _header_changes(delivery_id: int, path: str, before: _Headers | None, now: _Headers) -> Iterator[ColumnChange]:
    """The first delivery is compared with those of its own columns that are declared."""
    if before is None:
        before = {key: header for key, header in now.items() if isinstance(key, Column)}
    place = (delivery_id, path)
    for key, header in now.items():
        if key not in before:
            yield ColumnChange("added", header.name, *place)
    for key, header in before.items():
        if key not in now:
            yield ColumnChange("removed", header.name, *place)
        elif header.type and now[key].type and header.type != now[key].type:
            yield ColumnChange("retyped", header.name, *place, f"{header.type} to {now[key].type}")


def _misfitting_text(
    session: Session, model: SourceModel, deliveries: list[Delivery], deployed: Definition
) -> dict[int, list[ColumnChange]]:
    """Text has no types, so a column counts as retyped when most rows of a delivery were trapped for its type."""
    rejects = session.dialect.relation(names.rejected_rows(model))
    # Within a delivery, rows with one reason failed for one column. The first of them is then tested to find which.
    groups = session.engine.rows(
        f"SELECT dv_delivery_id, COUNT(*), MIN(dv_row_number) FROM {rejects} WHERE error_code = 'E_TYPE'"
        f" GROUP BY dv_delivery_id, {without_hint(session.dialect, 'error_reason')} HAVING COUNT(*) > 1"
    )
    by_id = {delivery.delivery_id: delivery for delivery in deliveries}
    changes: dict[int, list[ColumnChange]] = {}
    for delivery_id, count, first_row in groups:
        delivery = by_id.get(delivery_id)
        if delivery is None or count * 2 <= delivery.rows_read:
            continue
        row = f"{rejects} dv_raw_row WHERE dv_delivery_id = {delivery_id} AND dv_row_number = {first_row}"
        if misfit := _first_misfit(session, model, deployed, row):
            column, expected = misfit
            detail = f"most values are not {expected}"
            changes[delivery_id] = [ColumnChange("retyped", column, delivery_id, delivery.path or "", detail)]
    return changes


def _first_misfit(session: Session, model: SourceModel, deployed: Definition, row: str) -> tuple[str, str] | None:
    """The first column of a rejected row whose text is not of its type, and what that text should have been."""
    dialect, as_text = session.dialect, PendingRows(session.dialect, model)
    tests = {}
    for column in model.source.columns:
        if as_text.is_parsed(column):
            fails = f"{dialect.trim(as_text.given(column))} <> '' AND {as_text.value(column)} IS NULL"
            tests[column.name, f"a valid {column.type}"] = fails
    for column, expected, fails in key_array_faults(dialect, model):
        tests[column.name, expected] = fails
    misfits = [(name, expected) for name, expected in tests if name in deployed.columns_from]
    if not misfits:
        return None
    cases = " ".join(f"WHEN {tests[misfit]} THEN {position}" for position, misfit in enumerate(misfits))
    position = session.engine.value(f"SELECT CASE {cases} END FROM {row}")
    return None if position is None else misfits[position]
