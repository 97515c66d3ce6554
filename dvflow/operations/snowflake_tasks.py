"""Snowflake tasks, for running table sources without an orchestrator. Each is one unit's transaction as a script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dvflow.engines.snowflake import masking, stages, streams
from dvflow.engines.snowflake.locks import TableLock
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.landing.pending_rows import RAW, VERDICT_COLUMNS, VERDICTS, Label
from dvflow.landing.readers.capture import Capture
from dvflow.ledger.deliveries import next_delivery_id_query
from dvflow.ledger.loads import LoadStatements
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import landing_unit, loaders
from dvflow.plan.units import LoaderUnit
from dvflow.raw_vault.handler import loader_sql
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import landed_type, temporary_table
from dvflow.sqlgen.templates import render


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
            "condition": streams.has_data_condition(dialect, names.capture_stream(model)),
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
    intake, label = capture.pending_rows(), Label("table", str(source.table), header=tuple(declared.values()))
    fetch = stages.fetch(dialect, model) if source.ingest else None
    read = names.capture_stream(model) if source.is_kappa else source.table
    changed = "dv_change > 0" if source.is_appended else "dv_change <> 0"
    return [
        *([Step(fetch)] if fetch else []),
        Step(temporary_table(dialect, RAW, capture.columns)),
        Step(temporary_table(dialect, VERDICTS, VERDICT_COLUMNS)),
        *_locking(dialect, model, names.landing(model)),
        Step(capture.insert(read, is_all_new=source.is_kappa)),
        Step(f"SELECT COUNT(*) FROM {intake.raw} WHERE {changed}", "work"),
        Step(next_delivery_id_query(dialect, model.settings, source.name), "delivery_id"),
        *(Step(sql, when="work") for sql in intake.statements(":delivery_id", label, Stamp())),
        Step(capture.remember()),
        Step("COMMIT"),
    ]


def loader_steps(dialect: Dialect, unit: LoaderUnit) -> list[Step]:
    ledger, sql = LoadStatements(dialect, unit), loader_sql(SqlContext(dialect, unit.model.settings), unit)
    steps = _locking(dialect, unit.model, unit.relation)
    steps.append(Step(ledger.is_after_last_load(":load_timestamp"), "checked", must_be_positive="try_again"))
    if unit.model.source.is_kappa:
        steps.append(Step(streams.consume_loader_stream(dialect, unit)))
    return [
        *steps,
        Step(ledger.next_load_number(), "load_number"),
        Step(ledger.claim(":load_number"), "work", counts=True),
        Step(sql.insert(sql.new_rows(), Stamp()), "rows_inserted", counts=True, when="work"),
        Step(ledger.record(":load_number", Stamp(), ":rows_inserted"), when="work"),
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
