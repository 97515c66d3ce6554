"""The questions that sensors and asset checks ask. Each is wrapped once for each orchestrator."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from dvflow.errors import DvflowError, HeldError, TransientError
from dvflow.intake.header import match_header
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model import names
from dvflow.model.dedup import INGESTED_AT, Dedup
from dvflow.model.vault import Flow
from dvflow.plan.derive import consumers, loaders
from dvflow.runtime import deploy, streams
from dvflow.runtime.alerts import send_alerts_if_deployed
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.dedup import state
from dvflow.runtime.findings import notices
from dvflow.runtime.land_files import source_files, unsettled
from dvflow.runtime.land_tables import hold_table, new_columns, source_columns, table_signature
from dvflow.runtime.rejects import count_open
from dvflow.runtime.session import Session
from dvflow.runtime.status import not_landed, source_status


@dataclass(frozen=True)
class Waiting:
    """`token` changes when more has arrived, or some has been loaded."""

    has_work: bool
    token: str


@dataclass(frozen=True)
class SchemaDrift:
    """`breaking` is why the source's table cannot load. A file that cannot is held on its own, and is in `held`."""

    new_columns: tuple[str, ...] = ()
    breaking: str | None = None
    held: tuple[str, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """`behind` is how far `as_of` falls short of the time asked for, and None before the first refresh."""

    name: str
    is_covered: bool
    as_of: datetime | None
    behind: timedelta | None
    rows_behind: int | None = None

    def __str__(self) -> str:
        if self.as_of is None:
            return f"Dedup {self.name} has never been refreshed, and shows no rows"
        rows = "" if self.rows_behind is None else f", with {self.rows_behind:,} newer rows"
        return f"Dedup {self.name} is covered to {self.as_of:%Y-%m-%d %H:%M:%S} UTC: {str(self.behind).split('.')[0]} behind{rows}"


@dataclass(frozen=True)
class ErrorMart:
    open_rejects: int
    record_ids: tuple[str, ...] = ()


def is_deployed(session: Session, flow: Flow) -> bool:
    return session.address.exists and deploy.latest(session, flow) is not None


def waiting(session: Session, flow: Flow, unit_id: str | None = None, *, with_dedup: bool = True) -> Waiting:
    """Whether the source, or one of its loaders, has anything to do.

    For a stream it asks SYSTEM$STREAM_HAS_DATA and repeats fixed ledger queries, which Snowflake answers from its
    result cache, and never the catalog, which needs a warehouse. Whatever makes it fail is work too: the unit then
    deploys what is missing, or says what is wrong.
    """
    entries = [
        entry for entry in session.vault.dedups if entry.name == flow.source.dedup and with_dedup and not unit_id
    ]
    for found in (dedup_waiting(session, entry) for entry in entries):
        if found.has_work:
            return found
    return _or_failing(session, lambda: _waiting(session, flow, unit_id))


def dedup_waiting(session: Session, entry: Dedup) -> Waiting:
    def ask() -> Waiting:
        rows = int(session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(entry.table)}"))
        found = state.read(session, entry)
        return Waiting(found is None or found.as_of is None or found.raw_rows != rows, f"{rows} rows")

    return _or_failing(session, ask)


def waiting_times(session: Session, flow: Flow) -> list[datetime | None]:
    """An applied time of each delivery that waits. None stands for those that cannot be told before they land."""
    times: list[datetime | None] = []
    fresh = set(source_status(session, flow).not_landed)
    for file in (file for file in source_files(session, flow) if file.name in fresh) if not flow.source.table else ():
        try:
            times.append(applied_timestamp(file, flow.source))
        except HeldError:
            times.append(None)
    times += [None] * bool(fresh and flow.source.table)
    if is_deployed(session, flow):
        pending = set().union(
            *session.ledger.unconsumed(flow.source.name, [unit.id for unit in consumers(flow)]).values()
        )
        times += [one.applied_from for one in session.ledger.deliveries(flow.source.name) if one.delivery_id in pending]
    return times


def schema_drift(session: Session, flow: Flow) -> SchemaDrift:
    """Of a table as it is now, or of the files that have yet to land and the latest that has."""
    if flow.source.table:
        try:
            header = [column.name for column in source_columns(session, flow)]
            return SchemaDrift(tuple(new_columns(flow, match_header(header, flow.source))))
        except HeldError as error:
            return SchemaDrift(breaking=str(error))
    from dvflow.intake.reading import read_file

    latest = Arrivals(session, flow.source.name).latest if is_deployed(session, flow) else {}
    found, held = list(_landed_new_columns(session, flow)), []
    for file in unsettled(source_files(session, flow), latest):
        try:
            with read_file(file, flow.source) as contents:
                found += contents.new_columns
        except HeldError:
            held.append(file.name)
    return SchemaDrift(tuple(dict.fromkeys(found)), held=tuple(held))


def note_breaking_change(session: Session, flow: Flow, reason: str) -> None:
    """A sensor that stops a source keeps its landing unit from recording the hold, and from alerting on it."""
    if is_deployed(session, flow):
        hold_table(session, flow, reason)
        send_alerts_if_deployed(session, flow)


def landed_drift(session: Session, flow: Flow) -> SchemaDrift:
    """As the ledger has it, without opening a file."""
    held = Arrivals(session, flow.source.name).held
    breaking = held[0].reason if held and flow.source.table else None
    return SchemaDrift(_landed_new_columns(session, flow), breaking, tuple(arrival.path for arrival in held))


def coverage(session: Session, entry: Dedup, up_to: datetime | None = None, *, count: bool = False) -> Coverage:
    """Whether a refresh has seen every row that was committed by `up_to`. Without it, whether any has succeeded."""
    found = state.read_if_deployed(session, entry)
    if found is None or found.as_of is None:
        return Coverage(entry.name, False, None, None)
    behind = max((up_to or session.engine.now()) - found.as_of, timedelta())
    rows = None
    if count:
        x, dialect = state.shape(session, entry, found.seam), session.dialect
        later = f"{x.ref(INGESTED_AT)} > {x.like(INGESTED_AT, dialect.literal(found.frontier or found.as_of))}"
        rows = int(session.engine.value(f"SELECT COUNT(*) FROM {dialect.relation(entry.table)} WHERE {later}"))
    return Coverage(entry.name, up_to is None or not behind, found.as_of, behind, rows)


def error_mart(session: Session, flow: Flow) -> ErrorMart:
    if not is_deployed(session, flow) or not (count := count_open(session, flow)):
        return ErrorMart(0)
    return ErrorMart(count, tuple(id for notice in notices(session, flow, "rejects") for id in notice.record_ids)[:50])


def _or_failing(session: Session, ask: Callable[[], Waiting]) -> Waiting:
    if not session.address.exists:
        return Waiting(True, "not deployed")
    session.retrying(lambda: session.engine)
    try:
        return session.retrying(ask)
    except TransientError:
        raise
    except DvflowError:
        return Waiting(True, "not deployed")


def _waiting(session: Session, flow: Flow, unit_id: str | None) -> Waiting:
    source = flow.source
    pending = session.ledger.unconsumed(source.name, [unit_id] if unit_id else [unit.id for unit in consumers(flow)])
    facts: list[object] = [
        session.ledger.last_delivery_id(source.name),
        sorted((k, len(v)) for k, v in pending.items()),
    ]
    fresh = [] if unit_id else not_landed(session, flow, Arrivals(session, source.name))
    if fresh and not source.table:
        facts += [(file.name, file.signature) for file in source_files(session, flow) if file.name in set(fresh)]
    elif fresh and source.table and not streams.is_streamed(session, flow):
        facts.append(table_signature(session, source.table, source_columns(session, flow)))
    # Asking also keeps an empty stream from going stale.
    own = [names.stream(flow, unit.entity) for unit in loaders(flow) if unit_id in (None, unit.id)]
    is_flagged = streams.is_streamed(session, flow) and any([streams.has_data(session, stream) for stream in own])  # noqa: C419
    return Waiting(bool(pending or fresh or is_flagged), hashlib.sha256(repr(facts).encode()).hexdigest()[:16])


def _landed_new_columns(session: Session, flow: Flow) -> tuple[str, ...]:
    from dvflow.runtime.drift import source_drift

    if not is_deployed(session, flow):
        return ()
    own = [one.delivery_id for one in session.ledger.deliveries(flow.source.name) if one.kind in ("file", "table")]
    return tuple(name for name, ids in source_drift(session, flow).unmapped.items() if own[-1] in ids)
