"""Gives earlier deliveries the columns that were mapped after they landed."""

from __future__ import annotations

import json
from functools import partial

from dvflow.errors import DvflowError, HeldError
from dvflow.intake.header import columns_by_key
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP, Column, header_key
from dvflow.model.vault import SourceModel
from dvflow.render.landing import RAW, Label, PendingRows, raw_columns
from dvflow.render.templates import render
from dvflow.runtime import evidence
from dvflow.runtime.completions import settle_completions
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.landing import count_landed, land, under_landing_lock
from dvflow.runtime.ledger import Delivery, not_retracted
from dvflow.runtime.results import UnitResult
from dvflow.runtime.session import Session, new_load_id

LATE_VALUES = "dv_late_values"


def replay(session: Session, model: SourceModel, result: UnitResult) -> None:
    """Lands each delivery of the window again, at its own rank. The copy then stands in for the original."""
    load_id, window = new_load_id(), session.options.window
    for one in session.retrying(lambda: _outdated(session, model)):
        assert one.applied_from and one.applied_to
        if window is None or (one.applied_from < window.end and one.applied_to >= window.start):
            session.retrying(partial(_replay, session, model, one, load_id))
    count_landed(session, model, load_id, result)


def replay_amended(session: Session, model: SourceModel) -> None:
    """A row that was an open reject when its delivery was replayed gets its late values once it is resubmitted."""
    latest = _latest_of_replayed(not_retracted(session.ledger.deliveries(model.source.name)))
    amended = {origin for origin, one in latest.items() if one.kind != "replay"}
    for original in _outdated(session, model) if amended else ():
        if original.delivery_id in amended:
            _replay(session, model, original, new_load_id())


def _latest_of_replayed(deliveries: list[Delivery]) -> dict[int, Delivery]:
    """By origin: its last replay, or the rows that were accepted for it since."""
    replayed = {one.origin_id for one in deliveries if one.kind == "replay"}
    return {
        one.origin_id: one
        for one in deliveries
        if one.origin_id in replayed and (one.kind == "replay" or one.rows_accepted)
    }


def _outdated(session: Session, model: SourceModel) -> dict[Delivery, dict[Column, str]]:
    """Each with the headers of its values that are declared now, and were not when it landed."""
    definition, source = ensure_deployed(session, model).definition, model.source.name
    mapped_from = [first for columns in definition.attributes_from.values() for first in columns.values()]
    first_whole = max([*mapped_from, *definition.columns_from.values()], default=0)
    deliveries, declared = not_retracted(session.ledger.deliveries(source)), columns_by_key(model.source)
    query = "SELECT delivery_id, header FROM {deliveries} WHERE source = {source}"
    headers: dict[int, str] = dict(session.ledger.rows(query, source=source))
    latest, outdated = _latest_of_replayed(deliveries), {}
    for one in (one for one in deliveries if one.kind in ("file", "table") and one.applied_from):
        known_from = {
            (column, text.strip()): max(definition.columns_from[column.name], definition.aliases_from.get(key, 0))
            for text in json.loads(headers[one.delivery_id])
            if (column := declared.get(key := header_key(text)))
        }
        standing_in = latest.get(one.origin_id, one)
        is_amended = standing_in.kind not in ("file", "table", "replay")
        if is_amended or standing_in.delivery_id < max([first_whole, *known_from.values()]):
            outdated[one] = dict(pair for pair, first in known_from.items() if first > one.delivery_id)
    return outdated


def _replay(session: Session, model: SourceModel, original: Delivery, load_id: str) -> None:
    if (late := _outdated(session, model).get(original)) is None:
        return
    dialect, source = session.dialect, model.source
    typed = frozenset(one.name for one in source.columns if one not in late and one.type.name not in ("text", "json"))
    intake = PendingRows(dialect, model, typed, fixed_applied="dv_original_time", carried=("dv_original_time",))
    values = {column.name: dialect.quote(column.name) for column in source.columns}
    delivered = {column: dialect.json_field("dv_unmapped", header) for column, header in late.items()}
    # As when they arrive, spellings are read only in files, and personal values are replaced in this process.
    treated = [one for one in late if one.protection or (one.type.name not in ("text", "json") and not source.table)]
    for column, value in delivered.items():
        own = dialect.readable_text(values[column.name], column.type if column.type.name != "json" else TEXT)
        own += " || 'Z'" if column.type == TIMESTAMP else ""
        values[column.name] = (
            f"COALESCE({own}, {f'dv_late_{treated.index(column)}.dv_value' if column in treated else value})"
        )

    def commit() -> None:
        if original not in _outdated(session, model):
            return
        gap = session.ledger.gap(source.name)
        if (gap and gap.covers(original)) or evidence.missing_from_landing(session, model, [original]):
            raise HeldError(f"Its rows are gone from {names.landing(model)}")
        context = {"flow": model, "raw": intake.raw, "values": values, "origin_id": original.delivery_id}
        joins = {"late_values": dialect.temporary(LATE_VALUES), "treated": [delivered[one] for one in treated]}
        session.engine.execute(render("landing/replay", dialect, model.settings, **context, **joins))
        land(session, intake.amending(original.delivery_id), Label("replay", original.path or ""), load_id)
        settle_completions(session, model, load_id)

    try:
        if treated:
            _upload_treated(session, model, original, {column: delivered[column] for column in treated})
        session.engine.create_temporary(RAW, (*raw_columns(source, typed), Column("dv_original_time", TIMESTAMP)))
        under_landing_lock(session, model, commit)
    except HeldError as error:
        raise DvflowError(f"Delivery {original.delivery_id} cannot be replayed. {error.cause}", error.remedy) from None


def _upload_treated(session: Session, model: SourceModel, original: Delivery, delivered: dict[Column, str]) -> None:
    from dvflow.intake.late_values import LATE_COLUMNS, treated_values

    rows = f"{session.dialect.relation(names.landing(model))} WHERE dv_origin_id = {original.delivery_id}"
    texts = {
        column: [text for (text,) in session.engine.rows(f"SELECT DISTINCT {value} FROM {rows}") if text]
        for column, value in delivered.items()
    }
    with treated_values(texts, model.source, original.path or "", session.vault.token_store) as query:
        session.engine.upload(LATE_VALUES, LATE_COLUMNS, query)
