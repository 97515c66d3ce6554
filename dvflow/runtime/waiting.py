"""Whether a run would have anything to do. Airflow's watcher and sensors, and Dagster's sensors, ask it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from dvflow.errors import DvflowError, HeldError, TransientError
from dvflow.intake.readiness import waiting_for
from dvflow.intake.timestamps import applied_timestamp
from dvflow.model import names
from dvflow.model.dedup import Dedup
from dvflow.model.source import FileOrigin
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import landing_unit, loaders
from dvflow.plan.units import DedupUnit, LoaderUnit, MartUnit, PersistentStagingUnit, Unit
from dvflow.render.definition import fingerprint
from dvflow.render.loads import follows
from dvflow.runtime import marts, rules, streams
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.dedup import state
from dvflow.runtime.land_files import source_files
from dvflow.runtime.land_tables import source_columns, table_signature
from dvflow.runtime.probes import is_deployed
from dvflow.runtime.session import Session
from dvflow.runtime.status import not_landed, source_status

_LONGEST_PAUSE_SECONDS = 3600


@dataclass(frozen=True)
class Waiting:
    """`token` changes when more has arrived, when some has been loaded, and with the manifest."""

    has_work: bool
    token: str


def pause_after(tries: int, first: float) -> float:
    """How long work that `tries` runs have left undone waits for the next."""
    return float(max(first, min(first * 2 ** min(tries - 1, 20), _LONGEST_PAUSE_SECONDS)))


def source_waiting(session: Session, model: SourceModel, units: Sequence[Unit]) -> Waiting:
    """Whether any of `units`, which are the source's own or follow it, has anything to do.

    For a stream it asks SYSTEM$STREAM_HAS_DATA and repeats fixed ledger queries, which Snowflake answers from its
    result cache, and never the catalog, which needs a warehouse. Whatever makes it fail is work too: the unit then
    deploys what is missing, or says what is wrong.
    """
    for unit in (unit for unit in units if isinstance(unit, DedupUnit) and unit.entry.name == model.source.dedup):
        if (found := dedup_waiting(session, unit.entry, ())).has_work:
            return found
    return _asked(session, lambda: _source_facts(session, model, units), units)


def dedup_waiting(session: Session, entry: Dedup, units: Sequence[Unit]) -> Waiting:
    def ask() -> tuple[bool, object]:
        rows = int(session.engine.value(f"SELECT COUNT(*) FROM {session.dialect.relation(entry.table)}"))
        found = state.read(session, entry)
        return found is None or found.as_of is None or found.raw_rows != rows, rows

    return _asked(session, ask, units)


def waiting_times(session: Session, model: SourceModel, units: Sequence[Unit]) -> list[datetime | None]:
    """An applied time of each delivery that waits. None stands for those that cannot be told before they land."""
    times: list[datetime | None] = []
    fresh = set(source_status(session, model).not_landed)
    for file in (file for file in source_files(session, model) if file.name in fresh) if not model.source.table else ():
        try:
            times.append(applied_timestamp(file, model.source))
        except HeldError:
            times.append(None)
    times += [None] * bool(fresh and model.source.table)
    if is_deployed(session, model):
        pending = set().union(*_pending(session, model, units).values())
        times += [
            one.applied_from for one in session.ledger.deliveries(model.source.name) if one.delivery_id in pending
        ]
    return times


def _asked(session: Session, ask: Callable[[], tuple[bool, object]], units: Sequence[Unit]) -> Waiting:
    def answer() -> tuple[bool, object]:
        has_work, facts = ask()
        behind = None if has_work else next(filter(None, (_unseen_inputs(session, unit) for unit in units)), None)
        return has_work or bool(behind), (facts, behind)

    found: tuple[bool, object] = (True, "not deployed")
    if session.address.exists:
        session.retrying(lambda: session.engine)
        try:
            found = session.retrying(answer)
        except TransientError:
            raise
        except DvflowError:
            pass
    return Waiting(found[0], hashlib.sha256(repr((found[1], session.vault.digest)).encode()).hexdigest()[:16])


def _unseen_inputs(session: Session, unit: Unit) -> str | None:
    """Of a mart or a rule, the state of its inputs, unless it has followed them."""
    if isinstance(unit, MartUnit):
        return marts.unseen_inputs(session, unit.mart)
    if isinstance(unit, LoaderUnit) and unit.model.source.rule:
        signature = rules.input_signature(session, unit.model)
        return signature if rules.is_outdated(session, unit.model, signature) else None
    return None


def _pending(session: Session, model: SourceModel, units: Sequence[Unit]) -> dict[str, set[int]]:
    """By loader, the deliveries that it could take: not those that wait for a unit outside `units`."""
    own = [
        unit
        for unit in units
        if isinstance(unit, LoaderUnit | PersistentStagingUnit) and unit.source == model.source.name
    ]
    chosen = [unit.id for unit in own]
    outside = {unit.id: first for unit in own if (first := follows(unit)) and first not in chosen}
    found = session.ledger.unconsumed(model.source.name, dict.fromkeys([*chosen, *outside.values()]))
    ready = {id: found.get(id, set()) - found.get(outside.get(id, ""), set()) for id in chosen}
    return {id: deliveries for id, deliveries in ready.items() if deliveries}


def _source_facts(session: Session, model: SourceModel, units: Sequence[Unit]) -> tuple[bool, object]:
    source, chosen = model.source, {unit.id for unit in units}
    pending = _pending(session, model, units)
    query = "SELECT fingerprint FROM {deployments} WHERE source = {source} ORDER BY revision DESC LIMIT 1"
    is_edited = session.ledger.value(query, source=source.name) != fingerprint(model)
    facts: list[object] = [
        session.ledger.last_delivery_id(source.name),
        sorted((unit_id, len(ids)) for unit_id, ids in pending.items()),
    ]
    fresh = set(not_landed(session, model, Arrivals(session, source.name)) if landing_unit(model).id in chosen else ())
    if fresh and isinstance(source.origin, FileOrigin):
        ready = [
            one for one in source_files(session, model) if one.name in fresh and not waiting_for(one, source.origin)
        ]
        facts += [(file.name, file.signature) for file in ready]
        fresh = {file.name for file in ready}
    elif fresh and source.table and not streams.is_streamed(session, model):
        facts.append(table_signature(session, source.table, source_columns(session, model)))
    # Asking also keeps an empty stream from going stale.
    own = [names.stream(model, unit.entity) for unit in loaders(model) if unit.id in chosen]
    is_flagged = streams.is_streamed(session, model) and any([streams.has_data(session, stream) for stream in own])  # noqa: C419
    return bool(pending or fresh or is_flagged or is_edited), facts
