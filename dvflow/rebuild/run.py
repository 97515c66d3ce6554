"""One rebuild, from its plan to the report of what it has kept."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dvflow.deploy import foundation
from dvflow.deploy.change import locked_tables
from dvflow.deploy.judgement import UnsafeEditError
from dvflow.deploy.ownership import refuse_foreign_objects
from dvflow.engines.snowflake import masking
from dvflow.errors import DvflowError, UsageError
from dvflow.landing.relanding import doubts
from dvflow.ledger.deployments import UNFINISHED
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.plan.derive import derive_units
from dvflow.plan.units import LandingUnit, LoaderUnit, RuleUnit, SourceUnit, SqlMartUnit, Unit
from dvflow.progress import step
from dvflow.rebuild.drafts import Drafts
from dvflow.rebuild.erasures import lost_erasures
from dvflow.rebuild.plan import RebuildPlan, plan_rebuild
from dvflow.rebuild.swap import swap
from dvflow.runner.deployment import deploy_source
from dvflow.runner.handlers import handler_for, source_handlers
from dvflow.runner.run import run_unit
from dvflow.session import Session, UnitResult
from dvflow.sqlgen import ddl

Observer = Callable[[UnitResult], None]


@dataclass(frozen=True)
class RebuildResult:
    """What a rebuild did, or in a dry run would do.

    Attributes:
        tables: The tables that it reloads, as `schema.table`. It is empty if nothing needed a rebuild.
        kept: Maps each replaced table to the name of the copy that holds its old rows.
        warnings: Where the landing rows leave the result in doubt, and which erasures you must repeat.
    """

    tables: tuple[str, ...] = ()
    kept: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


def preview_rebuild(session: Session, selected: Sequence[Unit] | None) -> RebuildResult:
    if not foundation.has_ledger(session):
        return RebuildResult()
    return _result_of(session, _plan(session, selected))


def rebuild(session: Session, selected: Sequence[Unit] | None, observe: Observer | None = None) -> RebuildResult:
    """Until its last transaction it changes nothing that anyone reads, so it can be killed and run again."""
    if not session.retrying(lambda: foundation.has_ledger(session)):
        raise UsageError(f"{session.address} has no vault to rebuild", "Check --db, or run `dvflow run` first.")
    session.retrying(lambda: foundation.migrate(session))
    # Whatever the manifest now says, since this very edit may be the one that takes `pii` away.
    session.retrying(lambda: masking.refuse_masked_role(session.engine))
    plan, result = session.retrying(lambda: _attempt(session, selected, observe or (lambda _: None)))
    return replace(result, warnings=(*result.warnings, *_catch_up(session, plan)))


def _catch_up(session: Session, plan: RebuildPlan) -> list[str]:
    """Tables that were not made anew may have deliveries to load, and dynamic tables and SQL marts have yet to follow.

    Returns a warning for each SQL mart that fails, since the rebuild itself is done.
    """
    sources = {model.source.name for model in plan.models}
    behind: dict[str, str] = {}
    for unit in session.whole_plan.values():
        is_involved = unit in plan.units or (isinstance(unit, SourceUnit) and unit.source in sources)
        waits_for_hashes = plan.changes_hashes and unit.layer != "dedup"  # as one that has loaded nothing yet does
        if not (is_involved or waits_for_hashes) or isinstance(unit, LandingUnit):
            continue
        if failed := [parent for parent in unit.depends_on if parent in behind]:
            behind[unit.id] = f"{unit.target} waits for {', '.join(failed)}."
            continue
        try:
            with step(f"catching up: {unit.id}"):
                run_unit(session, unit)
        except DvflowError as error:
            if not isinstance(unit, SqlMartUnit):
                raise
            behind[unit.id] = str(error)
    return list(behind.values())


def _attempt(session: Session, selected: Sequence[Unit] | None, observe: Observer) -> tuple[RebuildPlan, RebuildResult]:
    session.survey, session.deployed = None, {}
    _finish_earlier_rebuild(session)
    plan = _plan(session, selected)
    if not plan.units:
        return plan, RebuildResult()
    _deploy_inputs(session, plan)
    with session.engine.holding(*_locks(session, plan)):
        session.survey = None
        if _plan(session, selected) == plan:
            return plan, _build_and_swap(session, plan, observe)
    return _attempt(session, selected, observe)  # something was deployed or rebuilt while this one waited


def _build_and_swap(session: Session, plan: RebuildPlan, observe: Observer) -> RebuildResult:
    drafts, preview = Drafts(session, plan), _result_of(session, plan)
    for model in plan.models:
        refuse_foreign_objects(session, model, (), foundation.survey(session))
    with session.engine.changing_objects():  # the hashes may need a function that the old ones did not
        for statement in ddl.create_functions(session.dialect, session.vault.settings):
            session.engine.execute(statement)
    try:
        drafts.build(observe)
        with step("replacing the old tables"):
            kept = swap(session, drafts)
    except BaseException:
        session.survey, session.deployed = None, {}
        raise
    finally:
        with suppress(DvflowError):  # the next rebuild drops them
            drafts.discard()
    return RebuildResult(preview.tables, {table: str(copy) for table, copy in kept.items()}, preview.warnings)


def _plan(session: Session, selected: Sequence[Unit] | None) -> RebuildPlan:
    if not session.dialect.capabilities.transactions:
        raise UsageError(
            f"A rebuild needs transactions, which {session.dialect.name} lacks",
            "Undo the edit, or load the files into other schemas.",
        )
    return plan_rebuild(session, selected)


def _result_of(session: Session, plan: RebuildPlan) -> RebuildResult:
    deployments, warnings = foundation.survey(session).deployments, list[str]()
    for model in plan.models:
        if model.source.name in plan.relanded:
            warnings += doubts(session, model, deployments[model.source.name].definition)
        warnings += lost_erasures(session, model, deployments[model.source.name].definition)
    return RebuildResult(tuple(plan.tables), warnings=tuple(warnings))


def _finish_earlier_rebuild(session: Session) -> None:
    deployments = dict(foundation.survey(session).deployments)
    for model in session.vault.all_models:
        deployment = deployments.get(model.source.name)
        if deployment and deployment.fingerprint == UNFINISHED:
            deploy_source(session, model, may_roll_back=True)


def _deploy_inputs(session: Session, plan: RebuildPlan) -> None:
    """Applies the safe edits of the sources that the drafts read. One with another edit is read as it is deployed."""
    by_id = {unit.id: unit for unit in derive_units(session.vault, with_retired=True)}
    parents = [by_id[parent] for unit in plan.units for parent in unit.depends_on]
    for unit in (*plan.units, *parents):
        if isinstance(unit, SourceUnit) and unit.source not in plan.edited:
            with suppress(UnsafeEditError):
                deploy_source(session, unit.model)
    # A table that they have added is empty, and so would be what the drafts derive from it.
    read_ids = {parent for unit in plan.units if unit.is_derived for parent in unit.depends_on}
    for unit in session.whole_plan.values():
        is_outside = isinstance(unit, LoaderUnit) and unit.source not in plan.edited and unit not in plan.units
        if is_outside and unit.id in read_ids and session.ledger.loads.last_refresh(unit)[0] == 0:
            with suppress(UnsafeEditError):
                run_unit(session, unit)
    # An SQL mart that the drafts read, and that the rebuild leaves alone, must be up to date too.
    readers = [unit for unit in plan.units if isinstance(unit, RuleUnit)]
    marts = [defined for defined in plan.definitions if isinstance(defined, SqlMartUnit)]
    for unit in (by_id[parent] for reader in (*readers, *marts) for parent in reader.depends_on):
        if isinstance(unit, SqlMartUnit) and unit not in plan.units:
            with suppress(UnsafeEditError):
                run_unit(session, unit)


def _locks(session: Session, plan: RebuildPlan) -> list[Relation]:
    handlers = [handler for model in plan.models for handler in source_handlers(model)]
    handlers += [handler_for(unit) for unit in plan.units]
    return [names.deployment_lock(session.vault.settings), *locked_tables(handlers)]
