"""Every statement as a file, for reading, review and deployment by other means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dvflow.deploy.change import first_change
from dvflow.deploy.foundation import foundation_statements
from dvflow.deploy.native import script_guard
from dvflow.deploy.support import refuse_unsupported
from dvflow.errors import UsageError
from dvflow.handler import SqlContext
from dvflow.ledger.deployments import record_first_statement
from dvflow.ledger.format import record_format_statement
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations.snowflake_tasks import task_statements, why_no_tasks
from dvflow.plan.derive import derive_units
from dvflow.plan.units import SourceUnit, Unit
from dvflow.raw_vault.delta_views import key_delta_views
from dvflow.runner.handlers import handler_for, source_handlers
from dvflow.runner.publishing import comment_script, key_script
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.script_transactions import with_transactions

Script = tuple[str, list[str]]


def scripts(
    vault: Vault, dialect: Dialect, tasks: str | None = None, session: Session | None = None
) -> Iterator[Script]:
    """Each file's path and statements. Those under deploy/ make a new vault, in the order of their names.

    `tasks` is a schedule for Snowflake's tasks. With a `session`, they are written for what the warehouse has.
    """
    checks = dialect.database_checks(vault.named_schemas)
    for path, statements in _scripts(vault, dialect, tasks, session):
        if dialect.capabilities.transactions and not dialect.capabilities.transactional_ddl:
            statements = list(with_transactions(statements))
        yield path, [*checks, *statements] if statements else []


def left_out(vault: Vault, dialect: Dialect, tasks: str | None = None, *, is_connected: bool = False) -> Iterator[str]:
    """Sentences that name what the scripts do not create and, with `tasks`, each unit that no task will run."""
    units = derive_units(vault)
    unscripted = _unscripted(SqlContext(dialect, vault.settings, is_script=True), units)
    for unit in units:
        if unit.id in unscripted:
            yield f"No script creates {unit.target}. {unscripted[unit.id]} `dvflow deploy` creates it."
    if not tasks:
        return
    by_reason = defaultdict(list)
    for unit in units:
        reason: str | None = "Tasks run no dedup entry, rule, activity stream or mart."
        if isinstance(unit, SourceUnit) and not unit.is_derived:
            reason = why_no_tasks(unit.model, tasks, is_connected=is_connected)
        if reason and not unit.is_only_a_view:
            by_reason[reason].append(unit.id)
    for reason, unit_ids in by_reason.items():
        yield f"No task will run {', '.join(unit_ids)}. {reason} Schedule `dvflow run` for that."


def _unscripted(context: SqlContext, units: Sequence[Unit]) -> dict[str, str]:
    """By unit, why no script creates its objects. A source's own objects need nothing that it reads."""
    reasons: dict[str, str] = {}
    targets = {unit.id: unit.target for unit in units}
    for unit in units:
        missing = [targets[parent] for parent in unit.depends_on if parent in reasons and unit.is_derived]
        if reason := handler_for(unit).why_not_scripted(context):
            reasons[unit.id] = reason
        elif missing:
            reasons[unit.id] = f"It reads {missing[0]}."
    return reasons


def _scripts(vault: Vault, dialect: Dialect, tasks: str | None, session: Session | None) -> Iterator[Script]:
    refuse_unsupported(dialect, vault)
    if tasks and not dialect.capabilities.streams:
        raise UsageError(f"{dialect.name} has no tasks", "Use --dialect snowflake, or leave out --tasks.")
    if not dialect.capabilities.vault:
        return
    context, units = SqlContext(dialect, vault.settings, is_script=True), derive_units(vault)
    unscripted = _unscripted(context, units)
    scripted = [unit for unit in units if unit.id not in unscripted]
    yield "deploy/1_ledger.sql", list(foundation_statements(dialect, vault.settings, exists=lambda _: False))
    for name, model in vault.source_models.items():
        yield f"deploy/2_{name}.sql", _deploy_source(context, model, vault)
        yield (
            f"check/{name}.sql",
            [check.query for handler in source_handlers(model) for check in handler.checks(context)],
        )
    if delta_views := list(key_delta_views(context, vault.source_models.values())):
        yield "deploy/3_delta_views.sql", [view.create(dialect) for view in delta_views]
    # These come in the order of the plan, since one may read another.
    yield (
        "deploy/4_derived.sql",
        [sql for unit in scripted if unit.is_derived for sql in _deploy_derived(context, unit, vault)],
    )
    yield "deploy/5_comments.sql", comment_script(vault, dialect, scripted)
    yield "deploy/6_keys.sql", key_script(vault, dialect, scripted)
    if tasks:
        yield "deploy/7_tasks.sql", task_statements(vault, dialect, tasks, session)
    for unit in units:
        if statements := handler_for(unit).script(context):
            yield f"load/{unit.id}.sql", statements


def file_text(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n\n" for statement in statements).rstrip() + "\n"


def _deploy_source(context: SqlContext, model: SourceModel, vault: Vault) -> list[str]:
    change = first_change(model, source_handlers(model), context, vault.name)
    return [
        *script_guard(context.dialect, model, change.deployment),
        *change.statements,
        record_format_statement(context.dialect, context.settings),
        record_first_statement(context.dialect, context.settings, model.source.name, change.deployment),
    ]


def _deploy_derived(context: SqlContext, unit: Unit, vault: Vault) -> Iterable[str]:
    if isinstance(unit, SourceUnit):
        return _deploy_source(context, unit.model, vault)
    return handler_for(unit).create_statements(context)
