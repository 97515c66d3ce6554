"""Gives earlier deliveries the columns that were mapped after they landed."""

from __future__ import annotations

import json
from functools import partial

from dvflow.errors import DvflowError, HeldError
from dvflow.intake.header import columns_by_key
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP, Column, header_key
from dvflow.model.vault import Flow
from dvflow.render.landing import RAW, Intake, Label, raw_columns
from dvflow.render.templates import render
from dvflow.runtime import evidence
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.landing import count_landed, land, under_landing_lock
from dvflow.runtime.ledger import Delivery, standing
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session, new_load_id


def replay(session: Session, flow: Flow, result: UnitResult) -> None:
    """Lands each delivery of the window again, at its own rank. The copy then stands in for the original."""
    load_id = new_load_id()
    for delivery in session.retrying(lambda: _outdated(session, flow)):
        try:
            session.retrying(partial(_replay, session, flow, delivery, load_id))
        except HeldError as error:
            raise DvflowError(f"Delivery {delivery.delivery_id} cannot be replayed. {error.cause}") from None
    count_landed(session, flow, load_id, result)


def _outdated(session: Session, flow: Flow) -> list[Delivery]:
    later = ensure_deployed(session, flow).definition
    mapped_from = [first for columns in later.attributes_from.values() for first in columns.values()]
    first_whole = max([*mapped_from, *later.columns_from.values()], default=0)
    deliveries, window = standing(session.ledger.deliveries(flow.source.name)), session.options.window
    done = {one.origin_id for one in deliveries if one.kind == "replay" and one.delivery_id >= first_whole}
    return [
        one
        for one in deliveries
        if one.kind in ("file", "table") and one.delivery_id < first_whole and one.delivery_id not in done
        if one.applied_from and one.applied_to
        if window is None or (one.applied_from < window.end and one.applied_to >= window.start)
    ]


def _replay(session: Session, flow: Flow, original: Delivery, load_id: str) -> None:
    dialect, source = session.dialect, flow.source
    stored = session.ledger.value(
        "SELECT header FROM {deliveries} WHERE source = {source} AND delivery_id = {id}",
        source=source.name,
        id=original.delivery_id,
    )
    declared = columns_by_key(source)
    headers = {column.name: text.strip() for text in json.loads(stored) if (column := declared.get(header_key(text)))}
    added = ensure_deployed(session, flow).definition.columns_from
    late = {name: header for name, header in headers.items() if added.get(name, 0) > original.delivery_id}
    typed = frozenset(
        one.name for one in source.columns if one.name not in late and one.type.name not in ("text", "json")
    )
    session.engine.create_temporary(RAW, (*raw_columns(source, typed), Column("dv_original_time", TIMESTAMP)))
    intake = Intake(dialect, flow, typed, fixed_applied="dv_original_time", carried=("dv_original_time",))
    values = {column.name: dialect.quote(column.name) for column in source.columns}
    for column in (one for one in source.columns if one.name in late):
        own = dialect.readable_text(values[column.name], column.type if column.type.name != "json" else TEXT)
        own += " || 'Z'" if column.type == TIMESTAMP else ""
        values[column.name] = f"COALESCE({own}, {dialect.json_field('dv_unmapped', late[column.name])})"

    def commit() -> None:
        if original not in _outdated(session, flow):
            return
        gap = session.ledger.gap(source.name)
        if (gap and gap.covers(original)) or evidence.missing_from_landing(session, flow, [original]):
            raise HeldError(f"Its rows are gone from {names.landing(flow)}")
        context = {"flow": flow, "raw": intake.raw, "values": values, "origin_id": original.delivery_id}
        session.engine.execute(render("landing/replay", dialect, flow.settings, **context))
        land(session, intake.amending(original.delivery_id), Label("replay", original.path or ""), load_id)

    under_landing_lock(session, flow, commit)
