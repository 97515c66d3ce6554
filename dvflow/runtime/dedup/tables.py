"""V2 and V3 as ordinary tables, and V1's flags. A refresh ranks only the keys that have new rows."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

from dvflow.errors import DvflowError
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT
from dvflow.model.relation import Relation
from dvflow.render.dedup import NEW, RANKED, DedupSql
from dvflow.render.stored import StoredColumn
from dvflow.runtime.dedup.state import State
from dvflow.runtime.session import Session


def create(session: Session, x: DedupSql) -> None:
    """Leaves them empty."""
    for table, columns in ((x.entry.part("seen"), [x.column(ID)]), *((part, x.kept) for part in x.parts)):
        _ensure_table(session, x, table, columns)


def prepare(session: Session, x: DedupSql) -> None:
    """The work tables, before the transaction."""
    dialect = session.dialect
    empty = f"FROM {dialect.relation(x.entry.table)} WHERE FALSE"
    session.engine.execute(f"{dialect.create_temporary(NEW)} AS SELECT {x.listed(x.identity)} {empty}")
    session.engine.execute(
        f"{dialect.create_temporary(RANKED)} AS SELECT {x.listed(x.identity)}, TRUE AS dv_wins {empty}"
    )


def refresh(session: Session, x: DedupSql, before: State) -> State:
    """Inside the entry's transaction."""
    engine, dialect = session.engine, session.dialect
    started = engine.now()
    new, seen, id = dialect.temporary(NEW), dialect.relation(x.entry.part("seen")), x.ref(ID)
    before, added = _note_new_rows(session, x, before)
    if not added:
        return replace(
            before,
            as_of=started,
            covered_to=max(started, before.covered_to or started),
            finished_at=before.finished_at or started,
        )
    engine.analyze(new)
    newest = f"MAX({x.column(INGESTED_AT).value(dialect, 'n')})"
    ((distinct, latest, has_null_keys),) = engine.rows(
        f"SELECT COUNT(DISTINCT {id}), {newest}, {_null_keys(x)} FROM {new} n"
    )
    if distinct != added or (
        before.rows_seen and engine.value(f"SELECT COUNT(*) FROM {seen} WHERE {id} IN (SELECT {id} FROM {new})")
    ):
        raise _not_unique(x)
    engine.execute(f"INSERT INTO {seen} SELECT {id} FROM {new}")
    engine.execute(x.sql("rank", is_first=not before.rows_seen, has_null_keys=has_null_keys))
    engine.analyze(dialect.temporary(RANKED))
    for position, part in enumerate(x.parts):
        if x.entry.version == "v2" and before.rows_seen:
            losers = f"SELECT {id} FROM {dialect.temporary(RANKED)} WHERE NOT dv_wins"
            engine.execute(f"DELETE FROM {dialect.relation(part)} WHERE {id} IN ({losers})")
        engine.execute(x.sql("keep", part=part, position=position))
    if added * 10 > before.rows_seen:
        engine.analyze(seen, *map(dialect.relation, x.parts))
    frontier = max(filter(None, (latest, before.frontier)), default=None)
    # A row may be dated ahead of the clock, and finer than a microsecond.
    covered_to = max(started, frontier + timedelta(microseconds=1) if frontier else started)
    done = replace(before, as_of=started, covered_to=covered_to, frontier=frontier, finished_at=engine.now())
    return replace(done, rows_seen=before.rows_seen + added, refreshes=before.refreshes + 1)


def move_seam(session: Session, x: DedupSql) -> None:
    """Inside the entry's transaction, so that no reader sees it half done."""
    tables, listed = [session.dialect.relation(part) for part in x.parts], x.listed(x.kept)
    for position, table in enumerate(tables):
        strays = f"FROM {tables[1 - position]} WHERE {x.on_side(position, '')}"
        session.engine.execute(f"INSERT INTO {table} ({listed}) SELECT {listed} {strays}")
        session.engine.execute(f"DELETE {strays}")


def flag_batch(session: Session, x: DedupSql, moment: datetime) -> int:
    """V1, inside the entry's transaction: flags the oldest unfinished rows, and those that they beat."""
    engine, new = session.engine, session.dialect.temporary(NEW)
    added = engine.execute(
        f"INSERT INTO {new} SELECT {x.listed(x.identity)} FROM {session.dialect.relation(x.entry.table)}"
        f" WHERE {x.ref(FINISHED_AT)} IS NULL ORDER BY {x.ref(INGESTED_AT)}, {x.ref(ID)} LIMIT {x.entry.batch_rows}"
    )
    if added:
        engine.analyze(new)
        ((distinct, has_null_keys),) = engine.rows(f"SELECT COUNT(DISTINCT {x.ref(ID)}), {_null_keys(x)} FROM {new} n")
        if distinct != added:
            raise _not_unique(x)
        engine.execute(x.sql("rank", is_first=False, has_null_keys=has_null_keys))
        engine.execute(x.sql("flag", moment=moment))
    return added


def _note_new_rows(session: Session, x: DedupSql, before: State) -> tuple[State, int]:
    """Looks past the frontier first. Only if the ids then do not add up is every row compared with those seen."""
    engine, dialect = session.engine, session.dialect
    raw, new, seen, id = (
        dialect.relation(x.entry.table),
        dialect.temporary(NEW),
        dialect.relation(x.entry.part("seen")),
        x.ref(ID),
    )
    note = f"INSERT INTO {new} SELECT {x.listed(x.identity)} FROM {raw} r"
    if not before.rows_seen:
        return before, engine.execute(note)
    frontier = x.like(INGESTED_AT, dialect.literal(before.frontier or datetime.min))
    added = engine.execute(f"{note} WHERE {x.ref(INGESTED_AT)} > {frontier}")
    if x.column(INGESTED_AT).type and _ids_add_up(session, x, raw, seen, new):
        return before, added
    engine.execute(f"DELETE FROM {new}")
    ((still_there, distinct),) = engine.rows(
        f"SELECT COUNT(*), COUNT(DISTINCT {id}) FROM {raw} WHERE {id} IN (SELECT {id} FROM {seen})"
    )
    if still_there != distinct:
        raise _not_unique(x)
    if still_there == before.rows_seen:
        return before, engine.execute(f"{note} WHERE NOT EXISTS (SELECT 1 FROM {seen} s WHERE s.{id} = r.{id})")
    # Rows were deleted from the raw table, so a loser may be a winner again.
    for table in (seen, *map(dialect.relation, x.parts)):
        engine.execute(f"DELETE FROM {table}")
    return replace(before, rows_seen=0, frontier=None), engine.execute(note)


def _ids_add_up(session: Session, x: DedupSql, whole: str, *parts: str) -> bool:
    """A count alone would miss a purged row beside a late one."""
    id, type = x.ref(ID), x.column(ID).type

    def totals(table: str) -> list[int]:
        if type and type.name == "integer":
            query = f"SELECT COUNT(*), SUM({id}) FROM {table}"
        else:
            query = session.dialect.table_signature(f"(SELECT {id} FROM {table})", [id])
        return [total or 0 for total in session.engine.rows(query)[0]]

    return totals(whole) == list(map(sum, zip(*map(totals, parts), strict=True)))


def _null_keys(x: DedupSql) -> str:
    return f"COUNT(CASE WHEN {' OR '.join(f'{x.ref(column.name)} IS NULL' for column in x.key)} THEN 1 END)"


def _not_unique(x: DedupSql) -> DvflowError:
    return DvflowError(
        f"{ID} in {x.entry.table} is NULL or repeated, so rows cannot be told apart", "Give each row its own."
    )


def _ensure_table(session: Session, x: DedupSql, table: Relation, columns: list[StoredColumn]) -> None:
    """Altered where it can be, since the consumer view and its readers' views stand on it."""
    engine, dialect, name = session.engine, session.dialect, session.dialect.relation(table)
    found = {column.name: column.native for column in engine.columns(table)}
    if any(found.get(column.name, column.native) != column.native for column in columns):
        engine.execute(f"DROP TABLE {name}")
        found = {}
    if not found:
        engine.execute(
            f"CREATE TABLE {name} AS SELECT {x.listed(columns)} FROM {dialect.relation(x.entry.table)} WHERE FALSE"
        )
        if dialect.capabilities.indexes:
            engine.execute(f"CREATE INDEX ON {name} ({x.ref(ID)})")
        return
    for column in (column for column in columns if column.name not in found):
        engine.execute(f"ALTER TABLE {name} ADD COLUMN {x.ref(column.name)} {column.native}")
    engine.execute(f"DELETE FROM {name}")
