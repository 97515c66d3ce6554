"""V2 and V3 as ordinary tables, and V1's flags. A refresh ranks only the keys that have new rows."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

from dvflow.dedup.dedup_sql import NEW, RANKED, DedupSql
from dvflow.errors import DvflowError
from dvflow.ledger.dedups import DedupState
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT
from dvflow.model.relation import Relation
from dvflow.session import Session
from dvflow.sqlgen.stored import StoredColumn


def create(session: Session, sql: DedupSql) -> None:
    """Leaves them empty."""
    for table, columns in ((sql.entry.part("seen"), [sql.column(ID)]), *((part, sql.kept) for part in sql.parts)):
        _ensure_table(session, sql, table, columns)


def prepare(session: Session, sql: DedupSql) -> None:
    """The work tables, before the transaction."""
    dialect = session.dialect
    empty = f"FROM {dialect.relation(sql.entry.table)} WHERE FALSE"
    session.engine.execute(f"{dialect.create_temporary(NEW)} AS SELECT {sql.listed(sql.identity)} {empty}")
    session.engine.execute(
        f"{dialect.create_temporary(RANKED)} AS SELECT {sql.listed(sql.identity)}, TRUE AS dv_wins {empty}"
    )


def refresh(session: Session, sql: DedupSql, before: DedupState) -> DedupState:
    """Inside the entry's transaction."""
    engine, dialect = session.engine, session.dialect
    started = engine.now()
    new, seen, id = dialect.temporary(NEW), dialect.relation(sql.entry.part("seen")), sql.ref(ID)
    before, added = _note_new_rows(session, sql, before)
    if not added:
        return replace(
            before,
            as_of=started,
            covered_to=max(started, before.covered_to or started),
            finished_at=before.finished_at or started,
        )
    engine.analyze(new)
    newest = f"MAX({sql.column(INGESTED_AT).value(dialect, 'n')})"
    ((distinct, latest, has_null_keys),) = engine.rows(
        f"SELECT COUNT(DISTINCT {id}), {newest}, {_null_keys(sql)} FROM {new} n"
    )
    if distinct != added or (
        before.rows_seen and engine.value(f"SELECT COUNT(*) FROM {seen} WHERE {id} IN (SELECT {id} FROM {new})")
    ):
        raise _not_unique(sql)
    engine.execute(f"INSERT INTO {seen} SELECT {id} FROM {new}")
    engine.execute(sql.render("rank", is_first=not before.rows_seen, has_null_keys=has_null_keys))
    engine.analyze(dialect.temporary(RANKED))
    for position, part in enumerate(sql.parts):
        if sql.entry.version == "v2" and before.rows_seen:
            losers = f"SELECT {id} FROM {dialect.temporary(RANKED)} WHERE NOT dv_wins"
            engine.execute(f"DELETE FROM {dialect.relation(part)} WHERE {id} IN ({losers})")
        engine.execute(sql.render("keep", part=part, position=position))
    if added * 10 > before.rows_seen:
        engine.analyze(seen, *map(dialect.relation, sql.parts))
    frontier = max(filter(None, (latest, before.frontier)), default=None)
    # A row may be dated ahead of the clock, and finer than a microsecond.
    covered_to = max(started, frontier + timedelta(microseconds=1) if frontier else started)
    done = replace(before, as_of=started, covered_to=covered_to, frontier=frontier, finished_at=engine.now())
    return replace(done, rows_seen=before.rows_seen + added, refreshes=before.refreshes + 1)


def move_seam(session: Session, sql: DedupSql) -> None:
    """Inside the entry's transaction, so that no reader sees it half done."""
    tables, listed = [session.dialect.relation(part) for part in sql.parts], sql.listed(sql.kept)
    for position, table in enumerate(tables):
        strays = f"FROM {tables[1 - position]} WHERE {sql.on_side(position, '')}"
        session.engine.execute(f"INSERT INTO {table} ({listed}) SELECT {listed} {strays}")
        session.engine.execute(f"DELETE {strays}")


def flag_batch(session: Session, sql: DedupSql, moment: datetime) -> int:
    """V1, inside the entry's transaction: flags the oldest unfinished rows, and those that they beat."""
    engine, new = session.engine, session.dialect.temporary(NEW)
    added = engine.execute(
        f"INSERT INTO {new} SELECT {sql.listed(sql.identity)} FROM {session.dialect.relation(sql.entry.table)}"
        f" WHERE {sql.ref(FINISHED_AT)} IS NULL ORDER BY {sql.ref(INGESTED_AT)}, {sql.ref(ID)} LIMIT {sql.entry.batch_rows}"
    )
    if added:
        engine.analyze(new)
        ((distinct, has_null_keys),) = engine.rows(
            f"SELECT COUNT(DISTINCT {sql.ref(ID)}), {_null_keys(sql)} FROM {new} n"
        )
        if distinct != added:
            raise _not_unique(sql)
        engine.execute(sql.render("rank", is_first=False, has_null_keys=has_null_keys))
        engine.execute(sql.render("flag", moment=moment))
    return added


def _note_new_rows(session: Session, sql: DedupSql, before: DedupState) -> tuple[DedupState, int]:
    """Looks past the frontier first. Only if the ids then do not add up is every row compared with those seen."""
    engine, dialect = session.engine, session.dialect
    raw, new, seen, id = (
        dialect.relation(sql.entry.table),
        dialect.temporary(NEW),
        dialect.relation(sql.entry.part("seen")),
        sql.ref(ID),
    )
    note = f"INSERT INTO {new} SELECT {sql.listed(sql.identity)} FROM {raw} r"
    if not before.rows_seen:
        return before, engine.execute(note)
    frontier = sql.like(INGESTED_AT, dialect.literal(before.frontier or datetime.min))
    added = engine.execute(f"{note} WHERE {sql.ref(INGESTED_AT)} > {frontier}")
    if sql.column(INGESTED_AT).type and _ids_add_up(session, sql, raw, seen, new):
        return before, added
    engine.execute(f"DELETE FROM {new}")
    ((still_there, distinct),) = engine.rows(
        f"SELECT COUNT(*), COUNT(DISTINCT {id}) FROM {raw} WHERE {id} IN (SELECT {id} FROM {seen})"
    )
    if still_there != distinct:
        raise _not_unique(sql)
    if still_there == before.rows_seen:
        return before, engine.execute(f"{note} WHERE NOT EXISTS (SELECT 1 FROM {seen} s WHERE s.{id} = r.{id})")
    # Rows were deleted from the raw table, so a loser may be a winner again.
    for table in (seen, *map(dialect.relation, sql.parts)):
        engine.execute(f"DELETE FROM {table}")
    return replace(before, rows_seen=0, frontier=None), engine.execute(note)


def _ids_add_up(session: Session, sql: DedupSql, whole: str, *parts: str) -> bool:
    """A count alone would miss a purged row beside a late one."""
    id, type = sql.ref(ID), sql.column(ID).type

    def totals(table: str) -> list[int]:
        if type and type.name == "integer":
            query = f"SELECT COUNT(*), SUM({id}) FROM {table}"
        else:
            query = session.dialect.table_signature(f"(SELECT {id} FROM {table})", [id])
        return [total or 0 for total in session.engine.rows(query)[0]]

    return totals(whole) == list(map(sum, zip(*map(totals, parts), strict=True)))


def _null_keys(sql: DedupSql) -> str:
    return f"COUNT(CASE WHEN {' OR '.join(f'{sql.ref(column.name)} IS NULL' for column in sql.key)} THEN 1 END)"


def _not_unique(sql: DedupSql) -> DvflowError:
    return DvflowError(
        f"{ID} in {sql.entry.table} is NULL or repeated, so rows cannot be told apart", "Give each row its own."
    )


def _ensure_table(session: Session, sql: DedupSql, table: Relation, columns: list[StoredColumn]) -> None:
    """Altered where it can be, since the consumer view and its readers' views stand on it."""
    engine, dialect, name = session.engine, session.dialect, session.dialect.relation(table)
    found = {column.name: column.native for column in engine.columns(table)}
    if any(found.get(column.name, column.native) != column.native for column in columns):
        engine.execute(f"DROP TABLE {name}")
        found = {}
    if not found:
        engine.execute(
            f"CREATE TABLE {name} AS SELECT {sql.listed(columns)} FROM {dialect.relation(sql.entry.table)} WHERE FALSE"
        )
        if dialect.capabilities.indexes:
            engine.execute(f"CREATE INDEX ON {name} ({sql.ref(ID)})")
        return
    for column in (column for column in columns if column.name not in found):
        engine.execute(f"ALTER TABLE {name} ADD COLUMN {sql.ref(column.name)} {column.native}")
    engine.execute(f"DELETE FROM {name}")
