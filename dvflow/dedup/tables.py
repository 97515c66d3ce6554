"""V2 and V3 as ordinary tables, and V1's flags. A refresh ranks only the keys that have new rows."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta

from dvflow.dedup.dedup_sql import NEW_ROWS, RANKED_ROWS, DedupSql
from dvflow.errors import DvflowError
from dvflow.ledger.dedups import DedupState
from dvflow.model.dedup import FINISHED_AT, ID, INGESTED_AT
from dvflow.model.relation import Relation
from dvflow.session import Session
from dvflow.sqlgen.stored import StoredColumn


def create(session: Session, sql: DedupSql) -> None:
    """Creates the entry's internal tables, or empties those that exist."""
    _ensure_empty_table(session, sql, sql.entry.part("seen"), [sql.column(ID)])
    for part in sql.parts:
        _ensure_empty_table(session, sql, part, sql.kept)


def prepare(session: Session, sql: DedupSql) -> None:
    """Creates the temporary tables of a refresh or a batch. Call it before the transaction."""
    engine, dialect = session.engine, session.dialect
    identity = sql.listed(sql.identity)
    no_rows = f"FROM {dialect.relation(sql.entry.table)} WHERE FALSE"
    engine.execute(f"{dialect.create_temporary(NEW_ROWS)} AS SELECT {identity} {no_rows}")
    engine.execute(f"{dialect.create_temporary(RANKED_ROWS)} AS SELECT {identity}, TRUE AS dv_wins {no_rows}")


def refresh(session: Session, sql: DedupSql, before: DedupState) -> DedupState:
    """Takes in the raw table's new rows, and returns the state to record. Call it inside the entry's transaction."""
    engine, dialect = session.engine, session.dialect
    started = engine.now()
    before, added = _note_new_rows(session, sql, before)
    if not added:
        return replace(
            before,
            as_of=started,
            covered_to=max(started, before.covered_to or started),
            finished_at=before.finished_at or started,
        )

    new_rows = dialect.temporary(NEW_ROWS)
    seen = sql.entry.part("seen")
    row_id = sql.ref(ID)
    is_first = not before.rows_seen
    engine.analyze(new_rows)
    arrived = sql.column(INGESTED_AT).value(dialect, "n")
    ((distinct_ids, latest_arrival, has_null_keys),) = engine.rows(
        f"SELECT COUNT(DISTINCT {row_id}), MAX({arrived}), {_count_null_keys(sql)} FROM {new_rows} n"
    )
    if distinct_ids != added:
        raise _not_unique(sql)
    if not is_first and engine.count_rows(seen, f"{row_id} IN (SELECT {row_id} FROM {new_rows})"):
        raise _not_unique(sql)

    engine.execute(f"INSERT INTO {dialect.relation(seen)} SELECT {row_id} FROM {new_rows}")
    engine.execute(sql.render("rank", is_first=is_first, has_null_keys=has_null_keys))
    _keep_ranked_rows(session, sql, is_first=is_first)
    if added * 10 > before.rows_seen:  # the planner's statistics are out of date once the rows grow by a tenth
        engine.analyze(*map(dialect.relation, (seen, *sql.parts)))

    frontier = max(filter(None, (latest_arrival, before.frontier)), default=None)
    # A row may be dated ahead of the clock, and finer than a microsecond.
    covered_to = max(started, frontier + timedelta(microseconds=1)) if frontier else started
    return replace(
        before,
        as_of=started,
        covered_to=covered_to,
        frontier=frontier,
        finished_at=engine.now(),
        rows_seen=before.rows_seen + added,
        refreshes=before.refreshes + 1,
    )


def move_seam(session: Session, sql: DedupSql) -> None:
    """Moves each row to its side of the seam. Call it inside the transaction, so that no reader sees it half done."""
    tables = [session.dialect.relation(part) for part in sql.parts]
    columns = sql.listed(sql.kept)
    for position, table in enumerate(tables):
        other_side = tables[1 - position]
        misplaced = f"FROM {other_side} WHERE {sql.on_side(position, '')}"
        session.engine.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} {misplaced}")
        session.engine.execute(f"DELETE {misplaced}")


def flag_batch(session: Session, sql: DedupSql, moment: datetime) -> int:
    """Flags V1's oldest unfinished rows, and those that they beat. Call it inside the entry's transaction.

    Returns the number of unfinished rows that it took.
    """
    engine, dialect = session.engine, session.dialect
    new_rows = dialect.temporary(NEW_ROWS)
    added = engine.execute(
        f"INSERT INTO {new_rows} SELECT {sql.listed(sql.identity)} FROM {dialect.relation(sql.entry.table)}"
        f" WHERE {sql.ref(FINISHED_AT)} IS NULL"
        f" ORDER BY {sql.ref(INGESTED_AT)}, {sql.ref(ID)} LIMIT {sql.entry.batch_rows}"
    )
    if added:
        engine.analyze(new_rows)
        ((distinct_ids, has_null_keys),) = engine.rows(
            f"SELECT COUNT(DISTINCT {sql.ref(ID)}), {_count_null_keys(sql)} FROM {new_rows} n"
        )
        if distinct_ids != added:
            raise _not_unique(sql)
        engine.execute(sql.render("rank", is_first=False, has_null_keys=has_null_keys))
        engine.execute(sql.render("flag", moment=moment))
    return added


def _note_new_rows(session: Session, sql: DedupSql, before: DedupState) -> tuple[DedupState, int]:
    """Copies the identities of unseen rows to `NEW_ROWS`. Returns the state to go on from, and their number.

    It first takes the rows that arrived after the frontier. Only if the ids then do not add up is every row compared
    with those seen.
    """
    engine, dialect = session.engine, session.dialect
    raw = dialect.relation(sql.entry.table)
    seen = dialect.relation(sql.entry.part("seen"))
    new_rows = dialect.temporary(NEW_ROWS)
    row_id = sql.ref(ID)
    insert = f"INSERT INTO {new_rows} SELECT {sql.listed(sql.identity)} FROM {raw} r"
    if not before.rows_seen:
        return before, engine.execute(insert)

    frontier = sql.like(INGESTED_AT, dialect.literal(before.frontier or datetime.min))
    added = engine.execute(f"{insert} WHERE {sql.ref(INGESTED_AT)} > {frontier}")
    if sql.column(INGESTED_AT).type and _ids_add_up(session, sql, raw, seen, new_rows):
        return before, added

    engine.execute(f"DELETE FROM {new_rows}")
    ((still_there, distinct_ids),) = engine.rows(
        f"SELECT COUNT(*), COUNT(DISTINCT {row_id}) FROM {raw} WHERE {row_id} IN (SELECT {row_id} FROM {seen})"
    )
    if still_there != distinct_ids:
        raise _not_unique(sql)
    if still_there == before.rows_seen:
        is_unseen = f"NOT EXISTS (SELECT 1 FROM {seen} s WHERE s.{row_id} = r.{row_id})"
        return before, engine.execute(f"{insert} WHERE {is_unseen}")

    # Rows were deleted from the raw table, so a loser may be a winner again.
    for table in (seen, *map(dialect.relation, sql.parts)):
        engine.execute(f"DELETE FROM {table}")
    return replace(before, rows_seen=0, frontier=None), engine.execute(insert)


def _ids_add_up(session: Session, sql: DedupSql, raw: str, seen: str, new_rows: str) -> bool:
    """Whether the seen and the new ids together have the count and the checksum of the raw table's ids.

    A count alone would miss a purged row beside a late one.
    """
    row_id = sql.ref(ID)
    id_type = sql.column(ID).type

    def totals(table: str) -> list[int]:
        if id_type and id_type.name == "integer":
            query = f"SELECT COUNT(*), SUM({row_id}) FROM {table}"
        else:
            query = session.dialect.table_signature(f"(SELECT {row_id} FROM {table})", [row_id])
        return [total or 0 for total in session.engine.rows(query)[0]]

    return totals(raw) == [old + new for old, new in zip(totals(seen), totals(new_rows), strict=True)]


def _keep_ranked_rows(session: Session, sql: DedupSql, *, is_first: bool) -> None:
    """Writes the outcome of the ranking to the table of each side: V2's winners, or V3's losers."""
    engine, dialect = session.engine, session.dialect
    ranked_rows = dialect.temporary(RANKED_ROWS)
    row_id = sql.ref(ID)
    engine.analyze(ranked_rows)
    for position, part in enumerate(sql.parts):
        if sql.entry.version == "v2" and not is_first:
            losers = f"SELECT {row_id} FROM {ranked_rows} WHERE NOT dv_wins"
            engine.execute(f"DELETE FROM {dialect.relation(part)} WHERE {row_id} IN ({losers})")
        engine.execute(sql.render("keep", part=part, position=position))


def _count_null_keys(sql: DedupSql) -> str:
    has_null = " OR ".join(f"{sql.ref(column.name)} IS NULL" for column in sql.key)
    return f"COUNT(CASE WHEN {has_null} THEN 1 END)"


def _not_unique(sql: DedupSql) -> DvflowError:
    return DvflowError(
        f"{ID} in {sql.entry.table} is NULL or repeated, so rows cannot be told apart", f"Give each row its own {ID}."
    )


def _ensure_empty_table(session: Session, sql: DedupSql, table: Relation, columns: list[StoredColumn]) -> None:
    """Leaves an empty table with these columns.

    An existing one is dropped only if a type has changed, because the consumer view and its readers' views need it.
    """
    engine, dialect = session.engine, session.dialect
    name = dialect.relation(table)
    stored_types = {column.name: column.native for column in engine.columns(table)}
    if any(stored_types.get(column.name, column.native) != column.native for column in columns):
        engine.execute(f"DROP TABLE {name}")
        stored_types = {}
    if not stored_types:
        engine.execute(
            f"CREATE TABLE {name} AS SELECT {sql.listed(columns)} FROM {dialect.relation(sql.entry.table)} WHERE FALSE"
        )
        if dialect.capabilities.indexes:
            engine.execute(f"CREATE INDEX ON {name} ({sql.ref(ID)})")
        return
    for column in columns:
        if column.name not in stored_types:
            engine.execute(f"ALTER TABLE {name} ADD COLUMN {sql.ref(column.name)} {column.native}")
    engine.execute(f"DELETE FROM {name}")
