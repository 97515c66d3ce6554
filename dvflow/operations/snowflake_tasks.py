"""Snowflake tasks, for running table sources without an orchestrator. Each is one unit's transaction as a script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dvflow.engines.snowflake import masking, stages, streams
from dvflow.engines.snowflake.locks import TableLock
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.landing.joint_verdicts import Pool
from dvflow.landing.pending_rows import RAW, VERDICT_COLUMNS, VERDICTS, Label
from dvflow.landing.readers.capture import Capture
from dvflow.ledger.deliveries import next_delivery_id_query
from dvflow.ledger.loads import LoadStatements
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import active_loaders, landing_unit
from dvflow.plan.units import LoaderUnit, SourceUnit
from dvflow.raw_vault.handler import loader_sql
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import landed_type, temporary_table
from dvflow.sqlgen.templates import render


@dataclass(frozen=True)
class Step:
    """One statement of a task's script.

    Attributes:
        into: The variable that takes the statement's value, or with `counts` its row count.
        when: A variable that must be positive for the statement to run.
        must_be_positive: The exception that the script raises unless `into` is then positive.
    """

    sql: str
    into: str | None = None
    counts: bool = False
    when: str | None = None
    must_be_positive: str | None = None


def task_statements(dialect: Dialect, model: SourceModel, schedule: str) -> Iterator[str]:
    """Yields the statements that create and start a source's tasks, each of which follows the one before it.

    `schedule` is "triggered", or a value for Snowflake's SCHEDULE.
    """
    _refuse_unsupported(model, schedule)
    ledger = model.settings.schemas.ledger
    units: list[tuple[SourceUnit, list[Step]]] = [(landing_unit(model), landing_steps(dialect, model))]
    units += [(unit, loader_steps(dialect, unit)) for unit in active_loaders(model)]
    tasks = [ledger.relation(f"task_{unit.id}") for unit, _ in units]
    if model.source.has_pii:
        yield masking.create_probe(dialect, model.settings)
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
    for task in reversed(tasks):  # the root task must be resumed last
        yield f"ALTER TASK {dialect.relation(task)} RESUME"


def landing_steps(dialect: Dialect, model: SourceModel) -> list[Step]:
    """Returns the script that lands the source's table.

    There is no connection to ask, so it assumes that the table's columns have the declared names and types.
    """
    source = model.source
    assert source.table is not None
    declared = {}
    for column in source.columns:
        if column.is_delivered and not column.deprecated:
            native_type = "VARCHAR" if source.ingest else dialect.type(landed_type(column))
            declared[column.name] = StoredColumn(dialect.fold(column.name), native_type)
    capture = Capture(dialect, model, declared, {})
    pending_rows = capture.pending_rows()
    label = Label("table", str(source.table), header=tuple(declared.values()))
    read_from = names.capture_stream(model) if source.is_kappa else source.table
    is_changed = "dv_change > 0" if source.is_appended else "dv_change <> 0"
    fetch = stages.fetch(dialect, model) if source.ingest else None
    steps = [Step(fetch)] if fetch else []
    return [
        *steps,
        Step(temporary_table(dialect, RAW, capture.columns)),
        Step(temporary_table(dialect, VERDICTS, VERDICT_COLUMNS)),
        *_opening_steps(dialect, model, names.landing(model)),
        Step(capture.insert(read_from, is_all_new=source.is_kappa)),
        Step(f"SELECT COUNT(*) FROM {pending_rows.raw} WHERE {is_changed}", into="work"),
        Step(next_delivery_id_query(dialect, model.settings, source.name), into="delivery_id"),
        *(Step(sql, when="work") for sql in pending_rows.statements(":delivery_id", label, Stamp())),
        *_joint_verdicts(dialect, model),
        Step(capture.remember()),
        Step("COMMIT"),
    ]


def _joint_verdicts(dialect: Dialect, model: SourceModel) -> list[Step]:
    """The steps that judge an appended table's new rows with those that landed before."""
    pool = Pool(dialect, model, members="TRUE", trigger="dv_delivery_id >= :delivery_id")
    if not model.source.is_appended or not pool.conflicts:
        return []
    return [Step(sql, when="work") for sql in (*pool.trapping(":delivery_id"), *pool.bringing_in_line())]


def loader_steps(dialect: Dialect, unit: LoaderUnit) -> list[Step]:
    """Returns the script that loads one hub, link or satellite."""
    ledger = LoadStatements(dialect, unit)
    sql = loader_sql(SqlContext(dialect, unit.model.settings), unit, DeliveryRange())
    steps = _opening_steps(dialect, unit.model, unit.relation)
    steps.append(Step(ledger.is_after_last_load(":load_timestamp"), into="checked", must_be_positive="try_again"))
    if unit.model.source.is_kappa:
        steps.append(Step(streams.consume_loader_stream(dialect, unit)))
    return [
        *steps,
        Step(ledger.next_load_number(), into="load_number"),
        Step(ledger.claim(":load_number"), into="work", counts=True),
        *(Step(query, into=name, when="work") for name, query in ledger.range_queries(":load_number").items()),
        Step(sql.insert(sql.new_rows(), Stamp()), into="rows_inserted", counts=True, when="work"),
        Step(ledger.record(":load_number", Stamp(), ":rows_inserted"), when="work"),
        Step("COMMIT"),
    ]


def _opening_steps(dialect: Dialect, model: SourceModel, target: Relation) -> list[Step]:
    """Returns the steps that check the role's masking, begin the transaction, lock the target and read the clock."""
    lock = TableLock(dialect, model.settings, target, ":load_id")
    steps = []
    if model.source.has_pii:
        steps.append(
            Step(masking.count_unmasked(dialect, model.settings), into="checked", must_be_positive="masked_role")
        )
    return [
        *steps,
        Step("BEGIN TRANSACTION"),
        Step(lock.take()),
        Step(lock.take_turn(), into="checked", counts=True, must_be_positive="try_again"),
        Step(f"SELECT {dialect.clock}", into="load_timestamp"),
    ]


def _refuse_unsupported(model: SourceModel, schedule: str) -> None:
    source = model.source
    unsupported = {
        "'pushed'": source.is_pushed,
        "'files'": not source.table,
        "'persistent_staging', whose procedures are written apart": source.family,
        "'complete_when'": source.complete_when,
        "'landing: upsert'": source.is_upserted,
        "'cursor'": source.cursor,
        "'applied_timestamp: read'": source.table and not source.applied_column,
        "an 'unchanged_marker'": source.marked_columns,
        "'hold_when'": any(limit is not None for limit in vars(source.thresholds).values()),
        "a tokenised column": any(column.protection == "token" for column in source.columns),
        "'retention'": model.settings.retention.landing is not None,
    }
    feature = next((feature for feature, is_used in unsupported.items() if is_used), None)
    if feature:
        raise UsageError(
            f"Source '{source.name}' has {feature}, which a task cannot serve", "Run it with `dvflow run`."
        )
    is_fetched_by_task = source.ingest is not None and source.ingest.method != "pipe"
    if schedule == "triggered" and (not source.is_kappa or is_fetched_by_task):
        raise UsageError(
            f"No stream can trigger source '{source.name}'", "Give --tasks a schedule, such as '15 MINUTES'."
        )
