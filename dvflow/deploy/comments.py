"""Works out which comments differ from the manifest's descriptions. It leaves alone those that a user has written."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from dvflow.deploy.words import joined
from dvflow.engines import Engine
from dvflow.model.catalogue import ITSELF, Comments, Entry
from dvflow.model.edit import Edit
from dvflow.sqlgen.dialect import Dialect

Written = Mapping[str, Sequence[Comments]]
"""What dvflow has written, by `schema.table`. A table has a record from each source that fills it."""


def comment_statements(engine: Engine, entries: Sequence[Entry], written: Written) -> list[str]:
    stored = engine.comments([entry.relation for entry in entries])
    statements: list[str] = []
    for entry in entries:
        found = stored.get(entry.relation, {})
        changes = dict(_changes(engine.dialect, entry.comments, found, written.get(str(entry.relation), ())))
        if (
            entry.kind == "VIEW"
            and changes.keys() - {ITSELF}
            and (restated := _restated(engine, entry, found | changes))
        ):
            statements.append(restated)
        else:
            statements += engine.dialect.comments(entry.kind, entry.relation, changes)
    return statements


def first_comment_statements(dialect: Dialect, entry: Entry) -> list[str]:
    """For a script, which makes the table or the view itself."""
    comments = {dialect.fold(name): text for name, text in entry.comments.items()}
    if entry.query and comments.keys() - {ITSELF}:
        in_order = {dialect.fold(column.name): "" for column in entry.columns} | comments
        if restated := dialect.restated_view(entry.relation, in_order, entry.query):
            return [restated]
    return dialect.comments(entry.kind, entry.relation, comments)


def comment_edits(entries: Sequence[Entry], written: Written) -> Iterator[Edit]:
    for entry in entries:
        new, records = entry.comments, written.get(str(entry.relation), [{}])
        old = new if new in records else records[0]
        changed = [name for name in old | new if old.get(name) != new.get(name)]
        if changed:
            what = joined([str(entry.relation) if name == ITSELF else f"the column {name}" for name in changed])
            outcome = "The next run changes only the comments."
            yield Edit(str(entry.relation), f"The description of {what} has changed.", "safe", outcome)


def _restated(engine: Engine, entry: Entry, comments: Comments) -> str | None:
    """It takes the query and the columns from the warehouse, so that nothing but the comments can change."""
    query = engine.view_query(entry.relation)
    if query is None:
        return None
    in_order = {column.name: "" for column in engine.columns(entry.relation)} | comments
    return engine.dialect.restated_view(entry.relation, in_order, query)


def _changes(
    dialect: Dialect, wanted: Comments, found: Comments, written: Sequence[Comments]
) -> Iterator[tuple[str, str]]:
    """Each stored name, with its new comment. An empty one removes the comment."""

    def folded(comments: Comments) -> Comments:
        return {dialect.fold(name).casefold(): text for name, text in comments.items()}

    wanted, present = folded(wanted), folded(found)
    ours = {pair for comments in written for pair in folded(comments).items()}
    renamed = {text for name, text in ours if name not in present}  # a column takes its comment with it
    for stored_name, comment in found.items():
        name = dialect.fold(stored_name).casefold()
        if name in wanted:
            if comment != wanted[name]:
                yield stored_name, wanted[name]
        elif (name, comment) in ours or comment in renamed:
            yield stored_name, ""
