"""Refreshes a mart when its inputs have changed. One of snapshots rewrites only the keys and times that did."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import count

from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.columns import TIMESTAMP, Column
from dvflow.model.marts import Bridge, Cadence, Mart, Pit
from dvflow.model.relation import Relation
from dvflow.plan.derive import loaders
from dvflow.render import objects
from dvflow.render.marts import SNAPSHOT, SNAPSHOTS, TOUCHED, MartSql
from dvflow.runtime import deploy, dynamic_tables, foundation
from dvflow.runtime.ledger import Delivery, not_retracted
from dvflow.runtime.loader import later_than
from dvflow.runtime.results import UnitResult
from dvflow.runtime.rules import last_changes
from dvflow.runtime.session import Session, new_load_id

MAX_SNAPSHOTS = 100_000
_ROWS_PER_INSERT = 1000
_DELIVERED = "newest delivery"


@dataclass(frozen=True)
class _State:
    """`marks` holds the newest load of each input that the mart has followed, and its newest delivery. None until its first refresh."""

    fingerprint: str
    marks: dict[str, datetime] | None
    written_to: datetime | None


def refresh(session: Session, mart: Mart, result: UnitResult) -> None:
    session.retrying(lambda: _refresh(session, deployed(session, mart), result))


def unseen_inputs(session: Session, mart: Mart) -> str | None:
    state, marks = _state(session, mart), _marks(session, mart)
    wanted = MartSql(session.dialect, session.vault.settings, mart).fingerprint
    return None if state and (state.fingerprint, state.marks) == (wanted, marks) else repr(sorted(marks.items()))


def deployed(session: Session, mart: Mart) -> MartSql:
    """A mart whose definition changed is made anew: all that it holds can be derived again."""
    foundation.ensure_ledger(session)
    engine, settings = session.engine, session.vault.settings
    sql = MartSql(session.dialect, settings, mart)

    def is_current() -> bool:
        state = _state(session, mart)
        return state is not None and state.fingerprint == sql.fingerprint and bool(engine.columns(mart.relation))

    if is_current():
        return sql
    foundation.require_ddl(session, f"The mart {mart.relation}")
    deploy_inputs(session, mart.inputs)
    with engine.changing_objects(mart.relation):
        if is_current():
            return sql
        if settings.schemas.marts not in engine.catalog([settings.schemas.marts]):
            engine.execute(objects.create_schema(sql.dialect, settings.schemas.marts))
        statements = list(objects.create_lock_tables(sql.dialect, settings, [mart.relation]))
        if sql.is_dynamic:
            # An incremental one would not outlive a quiet fortnight, or a deploy that replaces the views under it.
            dynamic_tables.create(session, mart.relation, sql.query(), mart.kind, lag=None, mode="FULL")
        else:
            statements += [
                f"DROP TABLE IF EXISTS {sql.dialect.relation(mart.relation)}",
                objects.create_table(sql.dialect, settings, sql.table),
            ]
        for statement in (*statements, *objects.create_indexes(sql.dialect, sql.table)):
            engine.execute(statement)
        with engine.recording_objects(mart.relation):
            _save(session, mart, _State(sql.fingerprint, None, None))
    return sql


def deploy_inputs(session: Session, tables: tuple[Relation, ...]) -> None:
    for mart in (mart for mart in session.vault.marts if mart.relation in tables):
        deployed(session, mart)
    for model in session.vault.all_models:
        if any(target in tables for target in objects.flow_targets(model)):
            deploy.ensure_deployed(session, model)


def _refresh(session: Session, sql: MartSql, result: UnitResult) -> None:
    engine, mart = session.engine, sql.mart
    marks, before = _marks(session, mart), _state(session, mart)
    if before and before.marks == marks:
        return
    if sql.is_dynamic:
        dynamic_tables.refresh(session, mart.relation)
    elif isinstance(mart, Pit | Bridge):
        engine.create_temporary(TOUCHED, [Column("dv_key", sql.settings.hash.type), Column("dv_since", TIMESTAMP)])
        engine.create_temporary(SNAPSHOTS, [Column(SNAPSHOT, TIMESTAMP)])
    with engine.transaction(mart.relation):
        engine.expect_bulk()
        before = _state(session, mart)
        if before is None or before.fingerprint != sql.fingerprint:
            raise DvflowError(f"Another run redefined {mart.relation} during this one", "Run again.")
        written_to, result.sql = None, sql.insert()
        if isinstance(mart, Pit | Bridge):
            written_to, written = _rewrite_snapshots(session, sql, mart.cadence, before, marks.get(_DELIVERED))
        elif sql.is_dynamic:
            written = int(engine.value(f"SELECT COUNT(*) FROM {sql.dialect.relation(mart.relation)}"))
        else:
            engine.execute(f"DELETE FROM {sql.dialect.relation(mart.relation)}")
            written = engine.execute(result.sql)
        _save(session, mart, _State(sql.fingerprint, marks, written_to))
        _record(session, mart, written)
    result.count(0, written, written)


def _marks(session: Session, mart: Mart) -> dict[str, datetime]:
    marks = last_changes(session, mart.inputs)
    if isinstance(mart, Pit | Bridge) and (delivered := _newest_delivery(session, mart)):
        marks[_DELIVERED] = delivered
    return marks


def _newest_delivery(session: Session, mart: Mart) -> datetime | None:
    """Of those that its links and satellites have loaded, changed or not. A trapped row's time counts for nothing."""
    units = (unit for model in session.vault.source_models.values() for unit in loaders(model))
    loaded = {
        (delivery.applied_to, unit.source, delivery.delivery_id): delivery
        for unit in units
        if unit.kind != "hub" and unit.relation in mart.inputs
        for delivery in not_retracted([one for one, _ in session.ledger.consumed(unit.source, unit.id)])
        if delivery.rows_accepted and delivery.applied_to
    }
    newest = None
    for (end, source, _), delivery in sorted(loaded.items(), reverse=True):
        if newest and end <= newest:
            break
        newest = max(filter(None, (newest, _newest_accepted(session, source, delivery))), default=None)
    return newest


def _newest_accepted(session: Session, source: str, delivery: Delivery) -> datetime | None:
    is_whole = delivery.origin_id == delivery.delivery_id and not delivery.rows_trapped
    if is_whole or delivery.applied_from == delivery.applied_to:
        return delivery.applied_to
    landing = session.dialect.relation(names.landing(session.vault.source_models[source]))
    newest: datetime | None = session.engine.value(
        f"SELECT MAX(dv_applied_timestamp) FROM {landing} WHERE dv_delivery_id = {delivery.delivery_id} AND NOT dv_is_trapped"
    )
    return newest


def _rewrite_snapshots(
    session: Session, sql: MartSql, cadence: Cadence, before: _State, delivered: datetime | None
) -> tuple[datetime, int]:
    engine, dialect = session.engine, sql.dialect
    newest = max(filter(None, (engine.value(sql.newest_change()), delivered, cadence.start)))
    times = _snapshot_times(sql.mart, cadence, newest)
    for start in range(0, len(times), _ROWS_PER_INSERT):
        listed = ", ".join(f"({dialect.literal(time)})" for time in times[start : start + _ROWS_PER_INSERT])
        engine.execute(f"INSERT INTO {dialect.temporary(SNAPSHOTS)} VALUES {listed}")
    if before.written_to:
        engine.execute(sql.note_touched(before.marks or {}))
        engine.execute(sql.delete_touched(times[-1]))
    if before.written_to and before.written_to > times[-1]:
        engine.execute(
            f"DELETE FROM {dialect.relation(sql.mart.relation)} WHERE {SNAPSHOT} > {dialect.literal(times[-1])}"
        )
    return times[-1], engine.execute(sql.insert(before.written_to or datetime.min))


def _snapshot_times(mart: Mart, cadence: Cadence, newest: datetime) -> list[datetime]:
    """Up to the first that shows that time."""
    times: list[datetime] = []
    for number in count():
        if number == MAX_SNAPSHOTS:
            raise DvflowError(
                f"{mart.relation} would have more than {MAX_SNAPSHOTS:,} snapshots",
                "Start later or space them wider, and look for a row that is dated far ahead.",
            )
        times.append(cadence.snapshot(number))
        if times[-1] >= newest:
            break
    return times


def _state(session: Session, mart: Mart) -> _State | None:
    found = session.ledger.rows(
        "SELECT fingerprint, marks, written_to FROM {refreshes} WHERE name = {name}", name=mart.name
    )
    for fingerprint, stored, written_to in found:
        marks = stored and {table: datetime.fromisoformat(time) for table, time in json.loads(stored).items()}
        return _State(fingerprint, marks, written_to)
    return None


def _save(session: Session, mart: Mart, state: _State) -> None:
    marks = None if state.marks is None else json.dumps(state.marks, default=datetime.isoformat)
    session.ledger.execute("DELETE FROM {refreshes} WHERE name = {name}", name=mart.name)
    session.ledger.insert(
        "refreshes",
        {"name": mart.name, "fingerprint": state.fingerprint, "marks": marks, "written_to": state.written_to},
    )


def _record(session: Session, mart: Mart, written: int) -> None:
    """What reads a mart follows its loads, as it does those of a vault table."""
    ledger = session.ledger
    ((number, previous),) = ledger.rows(
        "SELECT MAX(load_number), MAX(load_timestamp) FROM {loads} WHERE unit_id = {id}", id=mart.name
    )
    moment = later_than(session, mart.relation, previous, session.engine.now())
    ids = {"unit_id": mart.name, "target": str(mart.relation), "load_id": new_load_id(), "run_id": ledger.run_id}
    counts = {"load_number": (number or 0) + 1, "deliveries": 0, "rows_read": written, "rows_inserted": written}
    ledger.insert("loads", {**ids, **counts, "load_timestamp": moment, "finished_at": moment})
