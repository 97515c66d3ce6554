"""What a kind of unit must provide. Each feature package subclasses `Handler`, and `runner.handlers` lists them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Self, TypeVar

from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.edit import Edit
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.plan.lineage import updated_by
from dvflow.plan.units import Unit
from dvflow.session import Session, UnitResult
from dvflow.sqlgen import ddl
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.tables import Table

UnitType = TypeVar("UnitType", bound=Unit)


@dataclass(frozen=True)
class SqlContext:
    """What a handler needs to write SQL. Without a connection, the defaults describe a new vault.

    Attributes:
        mapped: The attributes that joined the source's satellites after its first deploy.
        columns_of: Gives the columns that a table has in the warehouse.
        is_script: Whether the statements go to a file, so that `deploy_on_inputs` will not be called.
    """

    dialect: Dialect
    settings: Settings
    mapped: Mapped = field(default_factory=Mapped)
    columns_of: Callable[[Relation], Sequence[StoredColumn]] = lambda table: ()
    is_script: bool = False


class Grant(NamedTuple):
    privileges: str
    object_type: str
    relation: Relation


class DataVersion(NamedTuple):
    """`text` changes when that unit changes the rows of that table or view."""

    unit_id: str
    relation: Relation
    text: str


@dataclass(frozen=True)
class CheckQuery:
    """A query of `dvflow check`, which counts what should not be there. `meaning` says what it counts."""

    check: str
    table: Relation
    meaning: str
    query: str


class Handler(Generic[UnitType]):
    """The work of one unit. Every method has a default, so a subclass has only those that it needs.

    The units of a source are deployed together, from what their handlers describe. Any other unit deploys itself.
    """

    def __init__(self, unit: UnitType) -> None:
        self.unit = unit

    def run(self, session: Session, result: UnitResult) -> None:
        """Does the unit's work, once it is deployed, and adds what it commits to `result`."""

    # Sparing a run of many sources the units that have no work.

    @classmethod
    def without_work(cls, session: Session, handlers: Sequence[Self]) -> Iterable[Self]:
        """Those of these deployed units for which the ledger shows no work. It sends a few statements for them all."""
        return handlers if cls.run is Handler.run else ()

    @classmethod
    def queries_about_work(cls, session: Session, handlers: Sequence[Self]) -> list[str]:
        """Queries that `without_work` will ask. An engine may send those of all handlers as one statement."""
        return []

    def is_idle(self, session: Session, result: UnitResult) -> bool:
        """Asked of a unit that was `without_work`, in its turn, for what the ledger cannot show. True skips `run`."""
        return True

    # Its objects. These need no connection.

    def tables(self, context: SqlContext) -> Iterable[Table]:
        return ()

    def views(self, context: SqlContext) -> Iterable[View]:
        """Each comes after the views that it reads."""
        return ()

    def native_objects(self, context: SqlContext) -> Iterable[str]:
        """The statements for streams, stages and the like, which run after the views are made."""
        return ()

    def first_rows(self, context: SqlContext) -> Iterable[str]:
        """The statements that insert what its tables must always hold. They are safe to repeat."""
        return ()

    def locks(self) -> Iterable[Relation]:
        """The targets that it locks while it writes."""
        return ()

    # Deploying a unit of a source.

    def before_creating_again(self, session: Session, table: Table) -> None:
        """Called for a table that is missing from a source which has been deployed before. It may refuse."""

    def deploy_on_inputs(self, session: Session) -> None:
        """Makes the objects that sit on what others own. `dvflow deploy` calls it even if the source is up to date."""

    def after_redeploy(self, session: Session) -> None:
        """Called in the transaction that records any revision of the source but its first."""

    def after_rebuild(self, session: Session) -> None:
        """Called in the transaction in which a rebuild replaces the rows of its tables."""

    # Deploying any other unit.

    def is_deployed(self, session: Session) -> bool:
        """True spares a run the call of `deploy`, and the deploy of the units that this one reads.

        By default, its tables and views must exist. Override both methods if an edit of the manifest can change them.
        """
        context = SqlContext(session.dialect, session.vault.settings)
        objects = [
            *(table.relation for table in self.tables(context)),
            *(view.relation for view in self.views(context)),
        ]
        return all(session.engine.columns(relation) for relation in objects)

    def deploy(self, session: Session) -> None:
        """Creates or alters its objects. It is safe to repeat."""
        session.require_ddl(self.unit.target)
        with session.engine.changing_objects(*self.locks()):
            for statement in self.create_statements(SqlContext(session.dialect, session.vault.settings)):
                session.engine.execute(statement)

    def edits(self, session: Session) -> list[Edit]:
        """For `dvflow diff`: how it differs from what the warehouse has."""
        return []

    def edits_since(self, before: UnitType) -> list[Edit]:
        """The same, against the unit of that id in another manifest."""
        return []

    def create_statements(self, context: SqlContext) -> Iterator[str]:
        """The statements that make its objects in a warehouse that has none of them."""
        dialect, settings = context.dialect, context.settings
        yield dialect.create_schema(self.unit.relation.schema)
        for table in self.tables(context):
            yield from ddl.create_indexed_table(dialect, settings, table)
        for view in self.views(context):
            yield view.create(dialect)
        yield from ddl.create_lock_tables(dialect, settings, self.locks())

    def why_not_scripted(self, context: SqlContext) -> str | None:
        """A sentence that says why its objects cannot be made without a connection, if they cannot."""
        return None

    # What the sensors, the orchestrators and the commands ask.

    def unseen_inputs(self, session: Session) -> str | None:
        """For a derived unit: a fingerprint of its inputs if they have changed since it ran, and otherwise None."""
        return None

    @classmethod
    def data_versions(cls, session: Session, handlers: Sequence[Self]) -> Iterator[DataVersion]:
        """The versions of those of their tables and views that have had a row. It sends a few statements for them all.

        By default, a target and its views change with the loads that the ledger has.
        """
        units = {handler.unit.target: handler.unit for handler in handlers}
        for target, unit_id, moment in session.ledger.loads.last_changes_by_unit(units):
            for relation in updated_by([units[target]]):
                yield DataVersion(unit_id, relation, str(moment))

    def columns(self, context: SqlContext) -> Sequence[Column]:
        """The columns that a catalogue shows for its target."""
        return ()

    def checks(self, context: SqlContext) -> Iterable[CheckQuery]:
        """The queries of `dvflow check`. It reconciles sources and rules, so it asks only their units."""
        return ()

    def checks_now(self, session: Session, context: SqlContext) -> Iterable[CheckQuery]:
        """The checks that apply at this moment. Work that is only pending must not look like a loss."""
        return self.checks(context)

    def script(self, context: SqlContext) -> list[str]:
        """The statements of its load, with variables for what a run supplies, as `dvflow sql` writes them."""
        return []

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        """What a role needs to run the unit without DDL."""
        for table in self.tables(context):
            yield Grant("SELECT, INSERT", "TABLE", table.relation)
        for view in self.views(context):
            yield Grant("SELECT", "VIEW", view.relation)
        yield from self.lock_grants(context)

    def lock_grants(self, context: SqlContext) -> Iterator[Grant]:
        if context.dialect.capabilities.lock_tables:
            for target in self.locks():
                yield Grant("SELECT, UPDATE", "TABLE", names.lock_table(context.settings, target))

    def owned_by_loader(self, context: SqlContext) -> Iterable[tuple[str, Relation]]:
        """The type and the name of each object that the loading role must own."""
        return ()

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterable[Grant]:
        """What people may read of it."""
        return ()
