"""Whether a run would have anything to do. Airflow's watcher and sensors, and Dagster's sensors, ask it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from dvflow.deploy.definition import source_fingerprint
from dvflow.deploy.foundation import latest_deployment
from dvflow.engines.snowflake import polling, streams
from dvflow.errors import TransientError
from dvflow.intake.found_file import StorageError
from dvflow.landing.readers import reader_for
from dvflow.model import names
from dvflow.model.dedup import Dedup
from dvflow.model.fingerprints import fingerprint
from dvflow.model.vault import SourceModel
from dvflow.operations.status import source_status
from dvflow.plan.derive import active_loaders, landing_unit
from dvflow.plan.units import ConsumerUnit, DedupUnit, Unit
from dvflow.runner.handlers import handler_for
from dvflow.session import Session

_LONGEST_PAUSE_SECONDS = 3600
_log = logging.getLogger("dvflow")


@dataclass(frozen=True)
class Waiting:
    """`token` changes when more has arrived, when some has been loaded, and with the manifest."""

    has_work: bool
    token: str


class _Answer(NamedTuple):
    has_work: bool
    facts: object  # what the token is made from


def pause_after(tries: int, first_pause: float) -> float:
    """How many seconds work that `tries` runs have left undone waits for the next."""
    doubled = first_pause * 2 ** min(tries - 1, 20)
    return float(max(first_pause, min(doubled, _LONGEST_PAUSE_SECONDS)))


def source_waiting(session: Session, model: SourceModel, units: Sequence[Unit]) -> Waiting:
    """Whether any of `units`, which are the source's own or follow it, has anything to do.

    For a stream it asks SYSTEM$STREAM_HAS_DATA and repeats fixed ledger queries, which Snowflake answers from its
    result cache. It never reads the catalog, which needs a warehouse.
    """
    for unit in units:
        if isinstance(unit, DedupUnit) and unit.entry.name == model.source.dedup:
            upstream = dedup_waiting(session, unit.entry, ())
            if upstream.has_work:
                return upstream
    return _waiting(session, lambda: _ask_source(session, model, units), units)


def dedup_waiting(session: Session, entry: Dedup, units: Sequence[Unit]) -> Waiting:
    """Whether the entry's raw table has rows that no refresh has seen, or any of `units` is behind its inputs."""

    def ask() -> _Answer:
        raw_rows = session.engine.count_rows(entry.table)
        state = session.ledger.dedups.read(entry.name)
        return _Answer(state is None or state.as_of is None or state.raw_rows != raw_rows, raw_rows)

    return _waiting(session, ask, units)


def waiting_times(session: Session, model: SourceModel, units: Sequence[Unit]) -> list[datetime | None]:
    """An applied time of each delivery that waits. None stands for those that cannot be told before they land."""
    try:
        paths = source_status(session, model).not_landed
        known_times = reader_for(session, model).applied_times(paths)
        times = [known_times.get(path) for path in paths]
    except StorageError:
        times = [None]  # the run reports it
    if latest_deployment(session, model):
        pending = set().union(*_pending(session, model, units).values())
        deliveries = session.ledger.deliveries.of(model.source.name)
        times += [delivery.applied_from for delivery in deliveries if delivery.delivery_id in pending]
    return times


def _waiting(session: Session, ask: Callable[[], _Answer], units: Sequence[Unit]) -> Waiting:
    """Whatever makes the question fail is work too: the unit then deploys what is missing, or says what is wrong."""

    def ask_with_derived_units() -> _Answer:
        answer = ask()
        if answer.has_work:
            return answer
        for unit in units:
            if unit.is_derived and (inputs := handler_for(unit).unseen_inputs(session)):
                return _Answer(True, [answer.facts, inputs])
        return answer

    answer = _Answer(True, None)
    if session.address.exists:
        session.retrying(lambda: session.engine)  # a failure to connect is raised, and is no work
        try:
            answer = session.retrying(ask_with_derived_units)
        except Exception as error:
            # A run can report a storage that is down, but not a database that is.
            if isinstance(error, TransientError) and not isinstance(error, StorageError):
                raise
            _log.debug("The question whether there is work has failed", exc_info=True)
    return Waiting(answer.has_work, fingerprint(answer.facts, session.vault.digest)[:16])


def _ask_source(session: Session, model: SourceModel, units: Sequence[Unit]) -> _Answer:
    source, chosen = model.source.name, {unit.id for unit in units}
    pending = _pending(session, model, units)
    is_edited = session.ledger.deployments.latest_fingerprint(source) != source_fingerprint(model)
    last_delivery_id = session.ledger.deliveries.last_id(source)
    ready = {}
    if landing_unit(model).id in chosen:
        reader = reader_for(session, model)
        ready = reader.ready(reader.not_landed(session.ledger.arrivals(source)))
    streams_have_data = []
    if streams.is_streamed(session.dialect, model):
        # Every stream is asked, since that also keeps an empty one from going stale.
        # A loader's stream that is stale is no work: the ledger has its backlog, and the next run replaces it.
        polls = polling.poll(session.engine, polling.kappa_streams(model))
        chosen_streams = [names.stream(model, unit.entity) for unit in active_loaders(model) if unit.id in chosen]
        streams_have_data = [polls[stream].has_data for stream in chosen_streams]
    facts = [last_delivery_id, {unit_id: len(delivery_ids) for unit_id, delivery_ids in pending.items()}, ready]
    return _Answer(bool(pending or ready or is_edited or any(streams_have_data)), facts)


def _pending(session: Session, model: SourceModel, units: Sequence[Unit]) -> dict[str, set[int]]:
    """By loader, the deliveries that it could take: not those that wait for a unit outside `units`."""
    chosen = {unit.id: unit for unit in units if isinstance(unit, ConsumerUnit) and unit.source == model.source.name}
    left_out = [unit.waits_for for unit in chosen.values() if unit.waits_for and unit.waits_for not in chosen]
    unconsumed = session.ledger.loads.unconsumed(model.source.name, dict.fromkeys([*chosen, *left_out]))
    pending = {}
    for unit in chosen.values():
        delivery_ids = unconsumed.get(unit.id, set())
        if unit.waits_for and unit.waits_for in left_out:
            delivery_ids = delivery_ids - unconsumed.get(unit.waits_for, set())
        if delivery_ids:
            pending[unit.id] = delivery_ids
    return pending
