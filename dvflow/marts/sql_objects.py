"""Puts an SQL mart's view or table in place. Whatever fails leaves the earlier one as it was."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.deploy.foundation import survey
from dvflow.model.sql_marts import SqlMart
from dvflow.session import Session
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.stored import StoredColumn
from dvflow.sqlgen.user_query import user_query

_NEXT_ROWS = "dv_mart_rows"


def mart_view(dialect: Dialect, mart: SqlMart) -> View:
    return View(mart.relation, user_query(dialect, mart.query))


def all_rows(dialect: Dialect, mart: SqlMart) -> str:
    """The mart's query as a plain SELECT, which fits into any statement."""
    return f"SELECT * FROM (\n{user_query(dialect, mart.query)}\n) dv_mart"


def create_empty(dialect: Dialect, mart: SqlMart) -> str:
    return f"CREATE TABLE {dialect.relation(mart.relation)} AS {all_rows(dialect, mart)} LIMIT 0"


def refill(dialect: Dialect, mart: SqlMart) -> list[str]:
    """The table itself stays, and with it its grants, its indexes and the views on it."""
    table = dialect.relation(mart.relation)
    return [f"DELETE FROM {table}", f"INSERT INTO {table} {all_rows(dialect, mart)}"]


@dataclass(frozen=True)
class MartObject:
    """The mart in the warehouse. Its methods need the mart's lock, and `changing_objects`."""

    session: Session
    mart: SqlMart

    def wanted_columns(self) -> list[StoredColumn]:
        """The columns that the query yields. Raises if the engine cannot make sense of it."""
        engine, dialect = self.session.engine, self.session.dialect
        probe = self.session.vault.settings.schemas.ledger.relation(f"shape_{self.mart.name}")
        engine.execute(f"DROP TABLE IF EXISTS {dialect.relation(probe)}")
        engine.execute(f"CREATE TABLE {dialect.relation(probe)} AS {all_rows(dialect, self.mart)} LIMIT 0")
        columns = engine.columns(probe)
        engine.execute(f"DROP TABLE {dialect.relation(probe)}")
        return columns

    def try_out(self, columns: list[StoredColumn]) -> None:
        """Evaluates the query, so that a view which fails on today's rows replaces nothing."""
        dialect = self.session.dialect
        counts = ", ".join(f"COUNT({dialect.quote_exactly(column.name)})" for column in columns)
        self.session.engine.expect_bulk()
        self.session.engine.run(f"SELECT {counts} FROM ({all_rows(dialect, self.mart)}) dv_tried")

    def create(self) -> None:
        """A new table starts empty, since its inputs may not be loaded yet."""
        engine, dialect, mart = self.session.engine, self.session.dialect, self.mart
        engine.create_schema(mart.relation.schema)
        engine.execute(mart_view(dialect, mart).create(dialect) if mart.is_view else create_empty(dialect, mart))

    def replace(self, *, was_view: bool) -> None:
        """A table that replaces something has its rows from the start."""
        engine, dialect, mart = self.session.engine, self.session.dialect, self.mart
        name, view = dialect.relation(mart.relation), mart_view(dialect, mart).create(dialect)
        if not dialect.capabilities.transactional_ddl:
            if was_view != mart.is_view:
                self._convert_in_steps()
            else:
                table = f"CREATE OR REPLACE TABLE {name}{dialect.view_options} AS {all_rows(dialect, mart)}"
                engine.execute(view if mart.is_view else table)
            return
        with engine.keeping_views(list(survey(self.session).views)):
            if was_view and mart.is_view:
                engine.replace_views([(mart.relation, view)])
            else:
                engine.drop_to_replace(mart.relation, "VIEW" if was_view else "TABLE")
                engine.execute(view if mart.is_view else f"CREATE TABLE {name} AS {all_rows(dialect, mart)}")
        if dialect.capabilities.bound_views:  # a rule's view may have had to go
            self.session.survey = None

    def _convert_in_steps(self) -> None:
        """No one statement turns a view into a table, or back. So all that can fail comes before the DROP."""
        engine, dialect, mart = self.session.engine, self.session.dialect, self.mart
        name = dialect.relation(mart.relation)
        readers = engine.readers(mart.relation, "TABLE" if mart.is_view else "VIEW")
        if mart.is_view:
            engine.execute(f"DROP TABLE {name}")
            engine.execute(mart_view(dialect, mart).create(dialect))
        else:
            engine.execute(f"{dialect.create_temporary(_NEXT_ROWS)} AS {all_rows(dialect, mart)}")
            engine.execute(f"DROP VIEW {name}")
            engine.execute(f"CREATE TABLE {name} AS SELECT * FROM {dialect.temporary(_NEXT_ROWS)}")
            engine.execute(f"DROP TABLE {dialect.temporary(_NEXT_ROWS)}")
        for role in readers:
            engine.execute(dialect.grant("SELECT", "VIEW" if mart.is_view else "TABLE", mart.relation, role))
