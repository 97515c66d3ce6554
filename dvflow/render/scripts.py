"""Every statement as a file, for reading, review and deployment by other means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dvflow.dialects import Dialect
from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units, loaders
from dvflow.plan.units import LoaderUnit, MartUnit
from dvflow.render import ingest, loads, objects, streams
from dvflow.render.checks import landing_checks, loader_checks
from dvflow.render.definition import Definition, fingerprint, hashing
from dvflow.render.landing import Label, PendingRows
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
    for name, model in vault.source_models.items():
        yield f"deploy/2_{name}.sql", list(_deploy(dialect, vault, model))
        intake = PendingRows(
            dialect, model, fixed_applied=None if model.source.applied_column else ":applied_timestamp"
        )
        label = Label("table" if model.source.table else "file", "")
        yield f"load/land_{name}.sql", intake.statements(":delivery_id", label, Stamp())
        if tasks:
            yield f"deploy/3_tasks_{name}.sql", list(task_statements(dialect, model, tasks))
        checks = list(landing_checks(dialect, model))
        for unit in loaders(model):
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
        elif isinstance(unit, LoaderUnit) and unit.model.source.rule:
            deploying += _deploy(dialect, vault, unit.model)
            yield f"load/{unit.id}.sql", _load(dialect, unit)
    yield "deploy/4_derived.sql", deploying


def _load(dialect: Dialect, unit: LoaderUnit) -> list[str]:
    insert = loads.insert(dialect, unit, loads.new_rows(dialect, unit, Mapped()), Stamp())
    record = loads.record(dialect, unit, ":load_number", Stamp(), ":rows_inserted")
    consume = [streams.consume(dialect, unit)] if _is_streamed(dialect, unit.model) else []
    return [*consume, loads.claim(dialect, unit, ":load_number"), insert, record]


def file_text(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n\n" for statement in statements).rstrip() + "\n"


def _deploy(dialect: Dialect, vault: Vault, model: SourceModel) -> Iterator[str]:
    for table in objects.flow_tables(dialect, model):
        yield from _table(dialect, vault, table)
    yield from objects.create_lock_tables(dialect, model.settings, objects.flow_targets(model))
    yield from ingest.creations(dialect, model)
    yield from (view.create(dialect) for view in objects.flow_views(dialect, model, Mapped()))
    if _is_streamed(dialect, model):
        yield streams.create_capture_stream(dialect, model, replace=False)
        yield from (streams.create_loader_stream(dialect, unit) for unit in loaders(model))
    yield from objects.insert_ghosts(dialect, model)
    definition = Definition().followed_by(Definition.of(model), 1)
    definition.note_views(view.relation for view in objects.flow_views(dialect, model, Mapped()))
    facts = {"source": model.source.name, "fingerprint": fingerprint(model), "definition": definition.dump()}
    yield render(
        "deploy/record_format", dialect, model.settings, version=FORMAT_VERSION, hashing=hashing(model.settings.hash)
    )
    yield render("deploy/record_first", dialect, model.settings, **facts)


def _table(dialect: Dialect, vault: Vault, table: Table) -> list[str]:
    return [objects.create_table(dialect, vault.settings, table), *objects.create_indexes(dialect, table)]


def _is_streamed(dialect: Dialect, model: SourceModel) -> bool:
    return model.source.is_kappa and dialect.capabilities.streams
