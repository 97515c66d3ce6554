"""Every statement as a file, for reading, review and deployment by other means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model.vault import Flow, Vault
from dvflow.plan.derive import derive_units, loaders
from dvflow.plan.units import LoaderUnit, MartUnit
from dvflow.render import ingest, loads, objects, streams
from dvflow.render.checks import landing_checks, loader_checks
from dvflow.render.definition import Definition, fingerprint, hashing
from dvflow.render.landing import Intake, Label
from dvflow.render.ledger_tables import FORMAT_VERSION
from dvflow.render.loads import Stamp
from dvflow.render.marts import MartSql
from dvflow.render.support import refuse_unsupported
from dvflow.render.tables import Table
from dvflow.render.tasks import task_statements
from dvflow.render.templates import render
from dvflow.render.timeline import Mapped

Script = tuple[str, list[str]]


def scripts(vault: Vault, dialect: Dialect, tasks: str | None = None) -> Iterator[Script]:
    """Each file's path and statements. Those under deploy/ make a new vault, in the order of their names."""
    refuse_unsupported(dialect, vault)
    if not dialect.capabilities.vault:
        return
    if tasks and not dialect.capabilities.streams:
        raise UsageError(f"{dialect.name} has no tasks", "Use --dialect snowflake, or leave out --tasks.")
    yield "deploy/1_ledger.sql", list(objects.ledger_statements(dialect, vault.settings, lambda _: False))
    for name, flow in vault.flows.items():
        yield f"deploy/2_{name}.sql", list(_deploy(dialect, vault, flow))
        intake = Intake(dialect, flow, fixed_applied=None if flow.source.applied_column else ":applied_timestamp")
        label = Label("table" if flow.source.table else "file", "")
        yield f"load/land_{name}.sql", intake.statements(":delivery_id", label, Stamp())
        if tasks:
            yield f"deploy/3_tasks_{name}.sql", list(task_statements(dialect, flow, tasks))
        checks = list(landing_checks(dialect, flow))
        for unit in loaders(flow):
            yield f"load/{unit.id}.sql", _load(dialect, unit)
            checks += loader_checks(dialect, unit, Mapped())
        yield f"check/{name}.sql", [check.query for check in checks]
    yield from _derived(vault, dialect)


def _derived(vault: Vault, dialect: Dialect) -> Iterator[Script]:
    """In the order of the plan, since one may read another."""
    deploying = []
    for unit in derive_units(vault):
        if isinstance(unit, MartUnit):
            sql = MartSql(dialect, vault.settings, unit.mart)
            if not sql.is_dynamic:
                deploying += [objects.create_schema(dialect, unit.relation.schema), *_table(dialect, vault, sql.table)]
            yield f"load/{unit.id}.sql", [sql.query() if sql.is_dynamic else sql.insert()]
        elif isinstance(unit, LoaderUnit) and unit.flow.source.rule:
            deploying += _deploy(dialect, vault, unit.flow)
            yield f"load/{unit.id}.sql", _load(dialect, unit)
    yield "deploy/4_derived.sql", deploying


def _load(dialect: Dialect, unit: LoaderUnit) -> list[str]:
    insert = loads.insert(dialect, unit, loads.new_rows(dialect, unit, Mapped()), Stamp())
    record = loads.record(dialect, unit, ":load_number", Stamp(), ":rows_inserted")
    consume = [streams.consume(dialect, unit)] if _is_streamed(dialect, unit.flow) else []
    return [*consume, loads.claim(dialect, unit, ":load_number"), insert, record]


def file_text(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n\n" for statement in statements).rstrip() + "\n"


def _deploy(dialect: Dialect, vault: Vault, flow: Flow) -> Iterator[str]:
    for table in objects.flow_tables(dialect, flow):
        yield from _table(dialect, vault, table)
    yield from objects.create_lock_tables(dialect, flow.settings, objects.flow_targets(flow))
    yield from ingest.creations(dialect, flow)
    yield from (view.create(dialect) for view in objects.flow_views(dialect, flow, Mapped()))
    if _is_streamed(dialect, flow):
        yield streams.create_capture_stream(dialect, flow, replace=False)
        yield from (streams.create_loader_stream(dialect, unit) for unit in loaders(flow))
    yield from objects.insert_ghosts(dialect, flow)
    definition = Definition().followed_by(Definition.of(flow), 1)
    definition.note_views(view.relation for view in objects.flow_views(dialect, flow, Mapped()))
    facts = {"source": flow.source.name, "fingerprint": fingerprint(flow), "definition": definition.dump()}
    yield render(
        "deploy/record_format", dialect, flow.settings, version=FORMAT_VERSION, hashing=hashing(flow.settings.hash)
    )
    yield render("deploy/record_first", dialect, flow.settings, **facts)


def _table(dialect: Dialect, vault: Vault, table: Table) -> list[str]:
    return [objects.create_table(dialect, vault.settings, table), *objects.create_indexes(dialect, table)]


def _is_streamed(dialect: Dialect, flow: Flow) -> bool:
    return flow.source.is_kappa and dialect.capabilities.streams
