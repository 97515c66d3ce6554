"""Lands trapped rows again once they are corrected or confirmed. Each keeps the time and rank of its delivery."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from dvflow.errors import HeldError, UsageError
from dvflow.intake.exports import UNCHANGED, read_export
from dvflow.landing.completions import record_completions
from dvflow.landing.delivery import count_landed, land, under_landing_lock
from dvflow.landing.mended_values import mended_values
from dvflow.landing.pending_rows import AS_ACCEPTED, RAW, Label, PendingRows, placing_columns, raw_columns
from dvflow.landing.readers import reader_for
from dvflow.landing.rejects import affected_span, open_rejects, refuse_unknown
from dvflow.landing.replay import replay_amended
from dvflow.landing.token_check import checked_token_store
from dvflow.landing.unreadable_values import with_unreadable
from dvflow.model import names
from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP, Column
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import landing_unit
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen.row_rules import RowRule, repeat_rules
from dvflow.sqlgen.tables import nullable
from dvflow.sqlgen.templates import render
from dvflow.sqlgen.unreadable import UNREADABLE

_CORRECTED = "dv_corrected"
_AS_DELIVERED = "as delivered"
_CARRIED_COLUMNS = nullable(dv_origin=INTEGER, dv_original_time=TIMESTAMP)


def resubmit(session: Session, model: SourceModel, path: Path) -> UnitResult:
    """Lands the corrected rows of an exported file, all or none. One that fails a check again is a new reject."""
    result, load_id = UnitResult.of(landing_unit(model)), new_load_id()

    def attempt() -> None:
        rejects = open_rejects(session, model, with_pii=True)
        with read_export(path, model.source, rejects, checked_token_store(session, model.source)) as corrected:
            session.engine.upload(_CORRECTED, corrected.columns, corrected.query)
        for warning in corrected.warnings:
            result.warn_once(warning)
        _land_corrected(session, model, Label("resubmission", path.name), load_id, result)

    try:
        session.retrying(attempt)
    except HeldError as error:
        raise UsageError(f"{path} cannot be resubmitted. {error.cause}", error.remedy) from None
    count_landed(session, model, load_id, result)
    return result


def retake(session: Session, model: SourceModel) -> UnitResult:
    """Lands the open rejects whose values all fit now, after a widening or a new setting. The others stay open."""
    is_misread = f"error_code IN ('E_TYPE', '{UNREADABLE}')"
    try:
        return _land_unchanged(session, model, is_misread, Label("resubmission", _AS_DELIVERED))
    except HeldError as error:
        raise UsageError(f"The rejects cannot be taken again. {error.cause}", error.remedy) from None


def confirm(session: Session, model: SourceModel, ids: Sequence[str]) -> None:
    """Lands rejects that waited for review, just as they were delivered."""
    is_chosen = f"dv_reject_id IN ({', '.join(map(session.dialect.literal, ids))})"
    try:
        _land_unchanged(session, model, is_chosen, Label("confirmation", "review"))
    except HeldError as error:
        raise UsageError(f"These rows cannot be confirmed. {error.cause}", "Discard them.") from None


def _land_unchanged(session: Session, model: SourceModel, is_chosen: str, label: Label) -> UnitResult:
    result, load_id = UnitResult.of(landing_unit(model)), new_load_id()
    text_columns = ["dv_reject_id", "dv_surplus", *(column.name for column in model.source.columns)]

    def attempt() -> None:
        engine, dialect = session.engine, session.dialect
        columns = [*(Column(name, TEXT) for name in text_columns), Column("dv_row_number", INTEGER)]
        engine.create_temporary(_CORRECTED, columns)
        with engine.transaction():
            engine.execute(
                f"INSERT INTO {dialect.temporary(_CORRECTED)} SELECT {', '.join(map(dialect.quote, text_columns))},"
                f" {dialect.row_counter} FROM {dialect.relation(names.open_rejects(model))} WHERE {is_chosen}"
            )
        _land_corrected(session, model, label, load_id, result)

    session.retrying(attempt)
    count_landed(session, model, load_id, result)
    return result


def _land_corrected(session: Session, model: SourceModel, label: Label, load_id: str, result: UnitResult) -> None:
    """Lands the session's table of corrected rows, which has the source's columns as text, and `dv_reject_id`."""
    engine, dialect, source = session.engine, session.dialect, model.source.name
    session.refuse_masked_role()
    if model.source.is_appended:
        # A corrected row is judged against all that the table has, whether or not a run has read it yet.
        reader_for(session, model).land(UnitResult.of(landing_unit(model)))
    engine.create_temporary(RAW, (*raw_columns(model.source, frozenset()), *_CARRIED_COLUMNS))
    corrected, raw = dialect.temporary(_CORRECTED), dialect.temporary(RAW)
    rejects = dialect.relation(names.open_rejects(model))
    chosen = f"(SELECT * FROM {rejects} WHERE dv_reject_id IN (SELECT dv_reject_id FROM {corrected}))"
    mended = mended_values(session, model.source, chosen, {column: column.name for column in model.source.columns})
    if mended.needs_order:
        result.warn_once("Some dates could be read in more than one order. Set 'read: {date_order: …}' on the source")

    def commit() -> None:
        if session.ledger.deliveries.of(source, load_id=load_id):  # an earlier try has committed
            return
        _check_ids(session, model, result)
        # The template takes each value that equals `withheld` from the reject.
        context = {"flow": model, "corrected": corrected, "raw": raw, "withheld": UNCHANGED, "mended": mended}
        engine.execute(render("landing/resubmit", dialect, model.settings, **context))
        if label.path == _AS_DELIVERED:
            _leave_out_mistyped(session, model)
        for (origin_id,) in engine.rows(f"SELECT DISTINCT dv_origin FROM {raw} ORDER BY dv_origin"):
            rows = rows_amending(session, model, origin_id, is_reviewed=label.kind == "confirmation")
            delivery = land(session, with_unreadable(session, rows), label, load_id)
            assert delivery is not None
            _warn_of_edited_times(session, model, delivery.delivery_id, result)
            session.ledger.deliveries.set_span(source, delivery.delivery_id, affected_span(session, model, origin_id))
            is_answered = (
                f"dv_reject_id IN (SELECT c.dv_reject_id FROM {corrected} c"
                f" JOIN {raw} r ON r.dv_row_number = c.dv_row_number WHERE r.dv_origin = {origin_id})"
            )
            session.ledger.settlements.add(source, delivery.delivery_id, names.open_rejects(model), is_answered)
        record_completions(session, model, load_id)

    under_landing_lock(session, model, commit)
    replay_amended(session, model)


def rows_amending(session: Session, model: SourceModel, origin_id: int, *, is_reviewed: bool) -> PendingRows:
    source = model.source
    definition = session.deployed[source.name].definition
    accepted = render("landing/accepted", session.dialect, model.settings, flow=model, origin_id=origin_id)
    rules = list(repeat_rules(session.dialect, model, accepted))
    if source.is_full:  # a resubmitted row is no snapshot of its own
        times = session.ledger.deliveries.snapshot_times_query(
            source.name, origin_id if source.replaces_snapshots else None
        )
        reason = "The row's delivery has no snapshot at its applied timestamp"
        has_no_snapshot = f"dv_applied_timestamp NOT IN ({times})"
        # A row that is trapped again keeps no corrected time, since nothing could correct that a second time.
        had_no_time = "dv_original_time IS NULL"
        rules.append(RowRule("E_NO_SNAPSHOT", reason, had_no_time, doubts_time=True, look_up=has_no_snapshot))
    return PendingRows(
        session.dialect,
        model,
        condition=f"dv_origin = {origin_id}",
        fixed_applied="dv_original_time",
        carried=("dv_original_time",),
        amends=origin_id,
        first_judged=AS_ACCEPTED,
        pooled_from=definition.pooled_from,
        further_rules=tuple(rules),
        is_reviewed=is_reviewed,
        unmapped=definition.declared_after(origin_id),
        movable=frozenset(column.name for column in placing_columns(model)),
    )


def _leave_out_mistyped(session: Session, model: SourceModel) -> None:
    """A row that would be trapped for a type again keeps its reject, and so its id in any export."""
    rows = with_unreadable(session, PendingRows(session.dialect, model))
    query = render("landing/mistyped", session.dialect, model.settings, intake=rows)
    session.engine.execute(f"DELETE FROM {rows.raw} WHERE dv_row_number IN ({query})")


def _check_ids(session: Session, model: SourceModel, result: UnitResult) -> None:
    """Each row must name a reject of its own. One that is settled already is left out, with a warning."""
    dialect = session.dialect
    irregular = session.engine.rows(
        f"SELECT c.dv_reject_id, COUNT(*), MAX(h.dv_outcome) FROM {dialect.temporary(_CORRECTED)} c"
        f" LEFT JOIN {dialect.relation(names.reject_history(model))} h ON h.dv_reject_id = c.dv_reject_id"
        " GROUP BY c.dv_reject_id HAVING COUNT(*) > 1 OR COALESCE(MAX(h.dv_outcome), '') <> 'open'"
    )
    ids = [reject_id for reject_id, _, _ in irregular]
    if None in ids:
        raise UsageError(
            "A row has no dv_reject_id", "Only exported rows can be resubmitted: deliver new ones as usual."
        )
    repeated = [reject_id for reject_id, copies, _ in irregular if copies > 1]
    if repeated:
        raise UsageError(f"The reject {min(repeated)} is in the file more than once", "Keep one row for each.")
    refuse_unknown(model.source.name, {reject_id for reject_id, _, outcome in irregular if outcome is None})
    if ids:
        result.warn_once(f"{len(ids)} of the rows are already settled, and were left out (such as {min(ids)})")


def _warn_of_edited_times(session: Session, model: SourceModel, delivery_id: int, result: UnitResult) -> None:
    column = model.source.applied_column
    if column is None or model.source.is_upserted:  # there, a row may be applied at the time of its read
        return
    is_edited = (
        f"dv_delivery_id = {delivery_id} AND dv_applied_timestamp <> {PendingRows(session.dialect, model).applied}"
    )
    if session.engine.count_rows(names.landing(model), is_edited):
        result.warn_once(
            f"A row whose {column.name} was changed keeps its applied timestamp. To move it, deliver it again"
        )
