"""Gives earlier deliveries the columns that were mapped after they landed."""

from __future__ import annotations

from functools import partial

from dvflow.errors import DvflowError, HeldError
from dvflow.intake.header import declared_columns
from dvflow.intake.late_values import LATE_COLUMNS, treated_values
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import count_landed, land, under_landing_lock
from dvflow.landing.pending_rows import AS_ACCEPTED, RAW, Label, PendingRows, raw_columns
from dvflow.landing.token_check import checked_token_store
from dvflow.ledger.deliveries import Delivery, not_retracted
from dvflow.loading import landing_history
from dvflow.model import names
from dvflow.model.columns import JSON, TEXT, TIMESTAMP, Column, header_key
from dvflow.model.source import Source
from dvflow.model.vault import SourceModel
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen.change_sql import with_marker
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.null_words import unless_null_word
from dvflow.sqlgen.templates import render

LATE_VALUES = "dv_late_values"

LateColumns = dict[Column, list[str]]
"""The columns that a delivery had before they were declared, each with its headers in the delivery's parts."""


def replay(session: Session, model: SourceModel, result: UnitResult) -> None:
    """Lands each delivery of the window again, at its own rank. The copy then stands in for the original."""
    load_id, window = new_load_id(), session.options.window
    for delivery in session.retrying(lambda: _outdated(session, model)):
        assert delivery.applied_from and delivery.applied_to
        if window is None or (delivery.applied_from < window.end and delivery.applied_to >= window.start):
            session.retrying(partial(_replay, session, model, delivery, load_id))
    count_landed(session, model, load_id, result)


def replay_amended(session: Session, model: SourceModel) -> None:
    """A row that was an open reject when its delivery was replayed gets its late values once it is accepted."""
    deliveries = not_retracted(session.ledger.deliveries.of(model.source.name))
    amended = {origin_id for origin_id, latest in _latest_of_replayed(deliveries).items() if latest.kind != "replay"}
    if not amended:
        return
    last_id, gap = session.ledger.deliveries.last_id(model.source.name), session.ledger.gaps.of(model.source.name)
    for original in _outdated(session, model):
        is_whole = not (gap and original.applied_from and original.applied_from <= gap.applied_to)
        if original.origin_id in amended and is_whole:
            _replay(session, model, original, new_load_id())
    if session.ledger.deliveries.last_id(model.source.name) > last_id:  # a replay may release rows in its turn
        replay_amended(session, model)


def _latest_of_replayed(deliveries: list[Delivery]) -> dict[int, Delivery]:
    """By the id of each delivery that was replayed: its last replay, or the rows that were accepted for it since."""
    replayed = {delivery.origin_id for delivery in deliveries if delivery.kind == "replay"}
    return {
        delivery.origin_id: delivery
        for delivery in deliveries
        if delivery.origin_id in replayed and (delivery.kind in ("replay", "release") or delivery.rows_accepted)
    }


def _outdated(session: Session, model: SourceModel) -> dict[Delivery, LateColumns]:
    """The original deliveries that a replay would change. The first part of a delivery stands for all of them."""
    source = model.source.name
    definition = session.deployed[source].definition
    attributes_from = [first for columns in definition.attributes_from.values() for first in columns.values()]
    first_with_all_columns = max([*attributes_from, *definition.columns_from.values()], default=0)
    deliveries = not_retracted(session.ledger.deliveries.of(source))
    headers, latest = session.ledger.deliveries.headers(source), _latest_of_replayed(deliveries)
    parts_by_origin: dict[int, list[Delivery]] = {}
    for delivery in deliveries:
        if delivery.is_original and delivery.applied_from:
            parts_by_origin.setdefault(delivery.origin_id, []).append(delivery)
    outdated = {}
    for origin_id, parts in parts_by_origin.items():
        up_to_date_from = first_with_all_columns
        late_columns: LateColumns = {}
        for part in parts:
            delivered = list(headers[part.delivery_id])
            for header, column in zip(delivered, declared_columns(delivered, model.source), strict=True):
                if column:
                    alias_from = definition.aliases_from.get(header_key(header), 0)
                    known_from = max(definition.columns_from[column.name], alias_from)
                    up_to_date_from = max(up_to_date_from, known_from)
                    if known_from > part.delivery_id:
                        late_columns.setdefault(column, []).append(header.strip())
        in_force = latest.get(origin_id, parts[0])
        is_amended = not in_force.is_original and in_force.kind != "replay"
        if is_amended or in_force.delivery_id < up_to_date_from:
            outdated[parts[0]] = late_columns
    return outdated


def _replay(session: Session, model: SourceModel, original: Delivery, load_id: str) -> None:
    late_columns = _outdated(session, model).get(original)
    if late_columns is None:
        return
    dialect, source = session.dialect, model.source
    as_text = {*late_columns, *source.marked_columns}
    typed = frozenset(column.name for column in source.columns if column not in as_text and _is_typed(column))
    rows = PendingRows(
        dialect,
        model,
        typed,
        fixed_applied="dv_original_time",
        carried=("dv_original_time",),
        amends=original.origin_id,
        first_judged=AS_ACCEPTED,
        is_reviewed=True,
    )
    delivered = {column: late_text(dialect, headers, column, source) for column, headers in late_columns.items()}
    # As when they arrive, spellings are read only in files, and personal values are replaced in this process.
    treated = {
        column: value
        for column, value in delivered.items()
        if column.protection or (_is_typed(column) and not source.table)
    }
    late_values = delivered | {column: f"dv_late_{position}.dv_value" for position, column in enumerate(treated)}
    fill_raw_table = render(
        "landing/replay",
        dialect,
        model.settings,
        flow=model,
        raw=rows.raw,
        values={column.name: _value(dialect, column, late_values.get(column)) for column in source.columns},
        origin_id=original.origin_id,
        late_values=dialect.temporary(LATE_VALUES),
        treated=list(treated.values()),
    )

    def commit() -> None:
        if original not in _outdated(session, model):
            return
        gap = session.ledger.gaps.of(source.name)
        if (gap and gap.covers(original)) or landing_history.missing_from_landing(session, model, [original]):
            raise HeldError(f"Its rows are gone from {names.landing(model)}")
        session.engine.execute(fill_raw_table)
        land(session, rows, Label("replay", original.path or ""), load_id)
        record_completions(session, model, load_id)

    try:
        if treated:
            _upload_treated(session, model, original, treated)
        session.engine.create_temporary(RAW, (*raw_columns(source, typed), Column("dv_original_time", TIMESTAMP)))
        under_landing_lock(session, model, commit)
    except HeldError as error:
        raise DvflowError(f"Delivery {original.delivery_id} cannot be replayed. {error.cause}", error.remedy) from None


def unmapped_value(dialect: Dialect, headers: list[str]) -> str:
    values = [dialect.json_field("dv_unmapped", header) for header in dict.fromkeys(headers)]
    return f"COALESCE({', '.join(values)})" if len(values) > 1 else values[0]


def late_text(dialect: Dialect, headers: list[str], column: Column, source: Source) -> str:
    """The text of a column that was declared after it landed. The source may have gained `null_values` since, too."""
    return unless_null_word(dialect, unmapped_value(dialect, headers), source.reading.null_values, column.type)


def _is_typed(column: Column) -> bool:
    """Whether landing stores the column as anything but text."""
    return column.type not in (TEXT, JSON)


def _value(dialect: Dialect, column: Column, late_value: str | None) -> str:
    """What landing has in the column. For a late column it is text, with `late_value` where landing has nothing."""
    landed = dialect.quote(column.name)
    if late_value is None and not column.unchanged_marker:
        return landed
    text = dialect.readable_text(landed, column.type if _is_typed(column) else TEXT)
    if column.type == TIMESTAMP:
        text += " || 'Z'"
    text = with_marker(dialect, column, text)
    return f"COALESCE({text}, {late_value})" if late_value else text


def _upload_treated(session: Session, model: SourceModel, original: Delivery, delivered: dict[Column, str]) -> None:
    rows = f"{session.dialect.relation(names.landing(model))} WHERE dv_origin_id = {original.origin_id}"
    texts = {}
    for column, value in delivered.items():
        texts[column] = [text for (text,) in session.engine.rows(f"SELECT DISTINCT {value} FROM {rows}") if text]
    with treated_values(texts, model.source, original.path or "", checked_token_store(session, model.source)) as query:
        session.engine.upload(LATE_VALUES, LATE_COLUMNS, query)
