"""Snowflake tasks, for running table sources without an orchestrator. Each is one unit's transaction as a script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import landing_unit, loaders
from dvflow.plan.units import LoaderUnit
from dvflow.render import ingest, loads, masking, streams
from dvflow.render.capture import Capture
from dvflow.render.landing import RAW, VERDICT_COLUMNS, VERDICTS, Label
from dvflow.render.loads import Stamp
from dvflow.render.locks import TableLock
from dvflow.render.stored import StoredColumn
from dvflow.render.tables import landed_type, temporary_table
from dvflow.render.templates import render
from dvflow.render.timeline import Mapped


@dataclass(frozen=True)
class Step:
    """A statement. `into` takes its value, or with `counts` its row count. It runs only if `when` is positive."""

    sql: str
    into: str | None = None
    counts: bool = False
    when: str | None = None
    must_be_positive: str | None = None  # the failure to raise otherwise


def task_statements(dialect: Dialect, model: SourceModel, schedule: str) -> Iterator[str]:
    """`schedule` is "triggered", or a SCHEDULE of Snowflake's. Each task follows the one before it."""
    _refuse(model, schedule)
    ledger = model.settings.schemas.ledger
    units = [(landing_unit(model), landing_steps(dialect, model))]
    units += [(unit, loader_steps(dialect, unit)) for unit in loaders(model)]  # type: ignore[misc]
    tasks = [ledger.relation(f"task_{unit.id}") for unit, _ in units]
    yield from [masking.create_probe(dialect, model.settings)] * model.source.has_pii
    yield f"ALTER TASK IF EXISTS {dialect.relation(tasks[0])} SUSPEND"
    for position, (unit, steps) in enumerate(units):
        body = render("tasks/body", dialect, model.settings, flow=model, steps=steps)
        context = {
            "task": tasks[position],
            "after": tasks[position - 1] if position else None,
            "schedule": None if schedule == "triggered" else schedule,
            "condition": streams.has_data(dialect, names.capture_stream(model)).removeprefix("SELECT "),
            "warehouse": model.settings.warehouse(unit.kind),
            "body": dialect.string(body) if "$$" in body else f"$$\n{body}\n$$",
        }
        yield render("tasks/task", dialect, model.settings, **context)
    yield from (f"ALTER TASK {dialect.relation(task)} RESUME" for task in reversed(tasks))


def landing_steps(dialect: Dialect, model: SourceModel) -> list[Step]:
    """With no connection to ask, it takes the table's columns to have the declared names and types."""
    source = model.source
    assert source.table is not None
    is_text = source.ingest is not None
    declared = {
        one.name: StoredColumn(dialect.fold(one.name), "VARCHAR" if is_text else dialect.type(landed_type(one)))
        for one in source.columns
        if not one.deprecated
    }
    capture = Capture(dialect, model, declared, {})
    intake, label = capture.intake(None), Label("table", str(source.table), header=tuple(declared.values()))
    deliveries = dialect.relation(model.settings.schemas.ledger.relation("deliveries"))
    fetch = ingest.fetch(dialect, model) if source.ingest else None
    read = names.capture_stream(model) if source.is_kappa else source.table
    changed = "dv_change > 0" if source.is_appended else "dv_change <> 0"
    return [
        *([Step(fetch)] if fetch else []),
        Step(temporary_table(dialect, RAW, capture.columns)),
        Step(temporary_table(dialect, VERDICTS, VERDICT_COLUMNS)),
        *_locking(dialect, model, names.landing(model)),
        Step(capture.insert(read, is_all_new=source.is_kappa)),
        Step(f"SELECT COUNT(*) FROM {intake.raw} WHERE {changed}", "work"),
        Step(
            f"SELECT COALESCE(MAX(delivery_id), 0) + 1 FROM {deliveries} WHERE source = {dialect.literal(source.name)}",
            "delivery_id",
        ),
        *(Step(sql, when="work") for sql in intake.statements(":delivery_id", label, Stamp())),
        Step(capture.remember()),
        Step("COMMIT"),
    ]


def loader_steps(dialect: Dialect, unit: LoaderUnit) -> list[Step]:
    table = dialect.relation(unit.model.settings.schemas.ledger.relation("loads"))
    too_soon = f"target = {dialect.literal(unit.target)} AND load_timestamp >= :load_timestamp"
    return [
        *_locking(dialect, unit.model, unit.relation),
        Step(f"SELECT 1 - COUNT(*) FROM {table} WHERE {too_soon}", "checked", must_be_positive="try_again"),
        *([Step(streams.consume(dialect, unit))] if unit.model.source.is_kappa else []),
        Step(
            f"SELECT COALESCE(MAX(load_number), 0) + 1 FROM {table} WHERE unit_id = {dialect.literal(unit.id)}",
            "load_number",
        ),
        Step(loads.claim(dialect, unit, ":load_number"), "work", counts=True),
        Step(
            loads.insert(dialect, unit, loads.new_rows(dialect, unit, Mapped()), Stamp()), "rows_inserted", True, "work"
        ),
        Step(loads.record(dialect, unit, ":load_number", Stamp(), ":rows_inserted"), when="work"),
        Step("COMMIT"),
    ]


def _locking(dialect: Dialect, model: SourceModel, target: Relation) -> list[Step]:
    lock = TableLock(dialect, model.settings, target, ":load_id")
    unmasked = Step(masking.count_unmasked(dialect, model.settings), "checked", must_be_positive="masked_role")
    return [
        *[unmasked] * model.source.has_pii,
        Step("BEGIN TRANSACTION"),
        Step(lock.take()),
        Step(lock.take_turn(), "checked", counts=True, must_be_positive="try_again"),
        Step(f"SELECT {dialect.clock}", "load_timestamp"),
    ]


def _refuse(model: SourceModel, schedule: str) -> None:
    source = model.source
    needs = {
        "'files'": not source.table,
        "'persistent_staging', whose procedures are written apart": source.family,
        "'complete_when'": source.complete_when,
        "'hold_when'": any(limit is not None for limit in vars(source.thresholds).values()),
        "a tokenised column": any(column.protection == "token" for column in source.columns),
        "'retention'": model.settings.retention.landing is not None,
    }
    if reason := next((what for what, is_used in needs.items() if is_used), None):
        raise UsageError(f"Source '{source.name}' has {reason}, which a task cannot serve", "Run it with `dvflow run`.")
    if schedule == "triggered" and (not source.is_kappa or (source.ingest and source.ingest.method != "pipe")):
        raise UsageError(
            f"No stream can trigger source '{source.name}'", "Give --tasks a schedule, such as '15 MINUTES'."
        )
