"""The script that makes a vault's tasks what the manifest says: one graph for each source, and no other task."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from dvflow.engines.snowflake import streams
from dvflow.engines.snowflake.parameters import session_parameters, timeout_seconds
from dvflow.engines.snowflake.polling import kappa_streams
from dvflow.errors import UsageError
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.operations.snowflake_tasks.basis import Basis
from dvflow.operations.snowflake_tasks.block import Block
from dvflow.operations.snowflake_tasks.landing import landing_block
from dvflow.operations.snowflake_tasks.loading import loader_block
from dvflow.operations.snowflake_tasks.support import TRIGGERED, why_no_tasks
from dvflow.plan.derive import active_loaders, landing_unit
from dvflow.plan.units import Unit
from dvflow.session import Session
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

_SCHEDULE = re.compile(r"[1-9]\d* +(HOURS?|MINUTES?|SECONDS?|[HMS])|USING +CRON( +\S+){6}", re.IGNORECASE)
_COMMENT = "Written by dvflow sql --tasks"  # by which a later script knows the tasks that it may drop


def task_statements(vault: Vault, dialect: Dialect, schedule: str, session: Session | None = None) -> list[str]:
    """The statements that create and start the tasks, each of which follows the one before it in its source.

    `schedule` is "triggered", or a value for Snowflake's SCHEDULE. With a `session`, the tasks are written for what the
    warehouse has. Raises `UsageError` if no source can have tasks.
    """
    settings = vault.settings
    models = _served_models(vault, schedule, is_connected=session is not None)
    roots, children, tasks = [], [], []
    for model in models:
        basis = Basis.read(session, model) if session else Basis.assumed(vault, model, dialect)
        landing = landing_unit(model)
        roots.append(_create(basis, landing, landing_block(basis), schedule=schedule))
        tasks.append(_task(model, landing))
        for unit in active_loaders(model):
            children.append(_create(basis, unit, loader_block(basis, unit), after=tasks[-1]))
            tasks.append(_task(model, unit))
    sweep = render("tasks/sweep", dialect, settings, schema=settings.schemas.ledger, kept=tasks, comment=_COMMENT)
    return [
        *(f"ALTER TASK IF EXISTS {dialect.relation(_task(model, landing_unit(model)))} SUSPEND" for model in models),
        *roots,
        f"EXECUTE IMMEDIATE {_quoted(dialect, sweep)}",
        *children,
        *(f"ALTER TASK {dialect.relation(task)} RESUME" for task in reversed(tasks)),  # each root after its children
    ]


def _served_models(vault: Vault, schedule: str, *, is_connected: bool) -> Sequence[SourceModel]:
    if schedule != TRIGGERED and not _SCHEDULE.fullmatch(schedule):
        raise UsageError(
            f"--tasks cannot take {schedule!r}", "Give it triggered, '5 MINUTES' or 'USING CRON 0 * * * * UTC'."
        )
    models = list(vault.source_models.values())
    reasons = [why_no_tasks(model, schedule, is_connected=is_connected) for model in models]
    if all(reasons):
        raise UsageError(
            " ".join(["No source can have tasks.", *filter(None, reasons)]).rstrip("."),
            "Leave out --tasks, and load with `dvflow run`.",
        )
    return [model for model, reason in zip(models, reasons, strict=True) if reason is None]


def _task(model: SourceModel, unit: Unit) -> Relation:
    return model.settings.schemas.ledger.relation(f"task_{unit.id}")


def _create(
    basis: Basis, unit: Unit, block: Block, *, schedule: str | None = None, after: Relation | None = None
) -> str:
    dialect, model, timeouts = basis.dialect, basis.model, basis.model.settings.timeouts
    parameters = {
        "AUTOCOMMIT": True,  # a task must have it, whatever the account says
        **session_parameters(lock_wait=timeouts.lock, statement_timeout=timeouts.statement),
        "QUERY_TAG": json.dumps({"application": "dvflow", "unit": unit.id}),
    }
    body = render(
        "tasks/body",
        dialect,
        model.settings,
        flow=model,
        steps=block.steps,
        declared=block.variables,
        stops=block.stops,
    )
    context = {
        "task": _task(model, unit),
        "after": after,
        "schedule": None if schedule == TRIGGERED else schedule,
        "condition": _has_data(dialect, model) if model.source.is_kappa else None,
        "warehouse": model.settings.warehouse(unit.kind),
        "parameters": parameters,
        "timeout_ms": timeout_seconds(timeouts.statement) * 1000,
        "comment": _COMMENT,
        "body": _quoted(dialect, body),
    }
    return render("tasks/task", dialect, model.settings, **context)


def _has_data(dialect: Dialect, model: SourceModel) -> str:
    """Asking keeps an empty stream from going stale. A loader's stream has data when that loader is behind."""
    return "\n    OR ".join(streams.has_data_condition(dialect, stream) for stream in kappa_streams(model))


def _quoted(dialect: Dialect, block: str) -> str:
    return dialect.string(block) if "$$" in block else f"$$\n{block}\n$$"
