"""Makes rules and marts follow an erasure. Any of their values may be personal, so they are derived again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from dvflow.erasure.work import Work
from dvflow.errors import DvflowError
from dvflow.ledger import sql_marts
from dvflow.marts.sql_handler import SqlMartHandler
from dvflow.model import names
from dvflow.model.entities import HubFeed, Satellite
from dvflow.model.relation import Relation
from dvflow.plan.units import MartUnit, RuleUnit, SqlMartUnit, Unit
from dvflow.progress import each
from dvflow.raw_vault.timeline import staged_name
from dvflow.runner.deployment import deploy_unit
from dvflow.runner.run import run_unit
from dvflow.session import Session, new_load_id

_ALL_TIME = (datetime(1, 1, 1), datetime(9999, 12, 31))


def dependants(units: Iterable[Unit], tables: Collection[Relation]) -> list[Unit]:
    """The rules and marts that read the tables, directly or not, in the order in which they run."""
    reached, found = set(tables), []
    for unit in units:
        if unit.is_derived and reached.intersection(unit.inputs):
            reached.update(unit.outputs)
            found.append(unit)
    return found


def locks_of(session: Session, unit: Unit) -> Iterable[Relation]:
    """Deploys the unit first. An SQL mart is taken as it is, since one that fails must not stop an erasure."""
    if not isinstance(unit, SqlMartUnit):
        return deploy_unit(session, unit).locks()
    return [unit.relation] if SqlMartHandler(unit).recorded(session) else []


def outdate(session: Session, unit: Unit) -> None:
    """Under the unit's lock: makes its next run derive all of it again."""
    if isinstance(unit, RuleUnit):
        session.ledger.deliveries.add_event(unit.source, "evaluation", new_load_id(), span=_ALL_TIME)
    elif isinstance(unit, SqlMartUnit):
        sql_marts.outdate(session.ledger.refreshes, unit.id)
    elif isinstance(unit, MartUnit) and (state := session.ledger.refreshes.read(unit.id)):
        session.ledger.refreshes.write(unit.id, replace(state, input_versions=None))


def follow(work: Work, units: Collection[Unit], hashkeys: str) -> None:
    """Derives the `units` again, and any SQL mart whose rows may come from an earlier query."""
    session, ids = work.session, {unit.id for unit in units}
    for unit in each("unit", session.whole_plan.values(), lambda unit: unit.id):
        try:
            if isinstance(unit, SqlMartUnit):
                _follow_with_sql_mart(work, unit, hashkeys, is_dependant=unit.id in ids)
            elif unit.id in ids:
                _derive_again(work, unit, hashkeys)
        except DvflowError as error:
            work.result.left.append(f"{unit.target} could not be derived again. {error} Then erase the keys again.")
    work.result.left += session.retrying(lambda: list(_removed_sql_marts(session)))


def _follow_with_sql_mart(work: Work, unit: SqlMartUnit, hashkeys: str, *, is_dependant: bool) -> None:
    session, handler = work.session, SqlMartHandler(unit)

    def may_have_values() -> bool:
        is_stored = bool(handler.recorded(session)) and _is_table(session, unit.relation)
        return is_stored and (is_dependant or handler.is_pending(session))

    if not session.retrying(may_have_values):
        return
    try:
        _derive_again(work, unit, hashkeys)
    except DvflowError as error:
        if not is_dependant:
            raise
        session.retrying(lambda: _empty(work, unit))
        work.result.left.append(f"{unit.target} is empty until its unit succeeds, since it had the values. {error}")


def _empty(work: Work, unit: SqlMartUnit) -> None:
    session = work.session
    with session.engine.transaction(unit.relation):
        work.change(unit.relation, f"DELETE FROM {session.dialect.relation(unit.relation)}")
        outdate(session, unit)


def _removed_sql_marts(session: Session) -> Iterator[str]:
    for name in sql_marts.all_states(session.ledger.refreshes):
        table = session.vault.settings.schemas.marts.relation(name)
        if name not in session.whole_plan and _is_table(session, table):
            statement = f"DROP TABLE {session.dialect.relation(table)} CASCADE;"
            yield f"{table} is a mart that has left the manifest, and may have the values. Drop it: {statement}"


def _is_table(session: Session, relation: Relation) -> bool:
    return bool(session.engine.columns(relation)) and not session.engine.is_view(relation)


def _derive_again(work: Work, unit: Unit, hashkeys: str) -> None:
    """A business satellite would only supersede its old rows, so those go first. `hashkeys` queries the erased keys."""
    session = work.session

    def prepare() -> None:
        with session.engine.transaction(unit.outputs[0]):
            if isinstance(unit, RuleUnit) and isinstance(unit.entity, Satellite):
                _delete_outdated(work, unit, unit.entity, hashkeys)
            outdate(session, unit)

    session.retrying(prepare)
    run_unit(session, unit)


def _delete_outdated(work: Work, unit: RuleUnit, satellite: Satellite, hashkeys: str) -> None:
    """Deletes the timelines of the erased keys, and of any other key whose rows the rule no longer yields."""
    dialect, model, feed = work.session.dialect, unit.model, satellite.feed
    table, hashkey = names.vault_table(model, satellite), dialect.quote(satellite.hashkey)
    if isinstance(feed, HubFeed):
        keys = [hashkeys] if feed.hub.name == work.hub.name else []
    else:
        link = dialect.relation(names.vault_table(model, feed.link))
        columns = [dialect.quote(one.link_column) for one in feed.participants if one.hub.name == work.hub.name]
        keys = [f"SELECT {hashkey} FROM {link} WHERE {column} IN ({hashkeys})" for column in columns]
    # Under another parent, a row that was superseded long ago may have the erased values too.
    stored = names.history_view(table) if keys else table
    keys.append(
        f"SELECT v.{hashkey} FROM {dialect.relation(stored)} v LEFT JOIN {dialect.relation(names.staging(model))} s"
        f" ON s.{dialect.quote(feed.staged_hashkey)} = v.{hashkey}"
        f" AND s.{dialect.quote(staged_name('hashdiff', satellite))} = v.dv_hashdiff"
        " WHERE v.dv_sid > 0 AND NOT v.dv_is_void AND s.dv_applied_timestamp IS NULL"
    )
    outdated = (
        f"SELECT dv_sid FROM {dialect.relation(table)} WHERE dv_sid > 0 AND {hashkey} IN ({' UNION '.join(keys)})"
    )
    target = names.stored_table(model, satellite)
    work.session.engine.expect_bulk()
    work.change(target, f"DELETE FROM {dialect.relation(target)} WHERE dv_sid IN ({outdated})")
