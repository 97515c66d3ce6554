"""Judges the edits that concern Snowflake's own objects. `native` and `landing.pipes` apply the safe ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.deploy import words
from dvflow.deploy.native_facts import changed_keys, native_facts, no_longer_wanted
from dvflow.engines.snowflake import stages, streams
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.deployments import Definition, Facts
from dvflow.model.edit import Edit
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import DedupUnit
from dvflow.session import Session

_NEW_SOURCE = "Undo the edit, and add a source of another name, with a table of its own."
_NEW_STAGE = "dvflow moves no stage, since others may read it. Give 'stage' a new name, or alter the stage yourself."
_REPLACES = {
    "copy": "It applies from the next COPY on.",
    "pipe": "The pipe is replaced, and the files that the table lacks are copied.",
    "external_table": "The external table is replaced. Run `dvflow grants` again.",
}


def native_edits(model: SourceModel, deployed: Definition | None, session: Session | None) -> Iterator[Edit]:
    """Without a session, it supposes that dvflow made the stage and that a new table does not exist yet."""
    source, title = model.source, words.source_title(model.source)
    before, wanted = deployed.native if deployed else {}, native_facts(model)
    if session and source.ingest and not source.is_retired:
        yield from _conflicts(session, model)
    for old_table in no_longer_wanted(before, wanted, "table") if source.table else ():
        yield from _other_table(model, old_table, session)
    edited_keys = changed_keys(before, wanted)
    for key in edited_keys:
        edit = _ingest_edit(model, key, before["ingest"][key], wanted["ingest"][key])
        # With a session, the stage itself has told whether its owner has moved it.
        moves_stage = key == "url" and wanted["ingest"][key] and "stage" not in edited_keys and session is None
        yield edit.refused(_NEW_STAGE) if moves_stage else edit
    if before and source.table and bool(before.get("ingest")) != bool(source.ingest):
        yield _start_or_end_of_ingest(model, session)
    for pipe in no_longer_wanted(before, wanted, "pipes"):
        yield Edit(title, f"It no longer has the pipe {pipe}.", "safe", "The pipe is dropped. Its rows stay.")
    if session:  # two manifests alone do not tell whether the engine has streams
        yield from _stream_edits(title, before, wanted)


def warehouse_edits(old: Vault, new: Vault) -> Iterator[Edit]:
    """The dynamic tables that another manifest gave another warehouse."""
    for unit in derive_units(new):
        is_dynamic = unit.entry.version != "v1" if isinstance(unit, DedupUnit) else unit.kind == "activity"
        if is_dynamic and old.settings.warehouse(unit.kind) != new.settings.warehouse(unit.kind):
            change = f"The warehouse of {unit.id} has changed."
            yield Edit(unit.target, change, "safe", "On Snowflake, its dynamic table is made anew.")


def _stream_edits(title: str, before: Facts, wanted: Facts) -> Iterator[Edit]:
    if gone := [str(stream) for stream in no_longer_wanted(before, wanted, "streams")]:
        yield Edit(title, f"It no longer needs {words.joined(gone)}.", "safe", "Each such stream is dropped.")
    if before and (new := [str(stream) for stream in no_longer_wanted(wanted, before, "streams")]):
        outcome = "Each such stream is made, and no row lands again. Run `dvflow grants` again."
        yield Edit(title, f"It now needs {words.joined(new)}.", "safe", outcome)


def _conflicts(session: Session, model: SourceModel) -> Iterator[Edit]:
    """How the stage or the table differs in a way that dvflow will not mend, whatever the source has loaded."""
    dialect, (ingest, table) = session.dialect, stages.ingest_of(model)
    try:
        found = streams.show(session.engine, "STAGES", ingest.stage)
    except TransientError:
        raise
    except DvflowError:  # its schema is missing, which a deploy reports
        found = None
    url = found["url"] if found else ingest.url
    integration = dialect.fold(ingest.storage_integration or "")
    is_external = ingest.method == "external_table"
    if is_external and not url:
        problem = "is internal" if found else "does not exist"
        change = f"An external table needs an external stage, and {ingest.stage} {problem}."
        remedy = "Name an external stage that exists, or a new one together with its 'url'."
    elif ingest.url and (url or "").rstrip("/") != ingest.url.rstrip("/"):
        change = f"The stage {ingest.stage} is {f'on {url}' if url else 'internal'}, and 'url' says {ingest.url}."
        remedy = _NEW_STAGE
    elif found and integration and found["storage_integration"] != integration and found["comment"] != stages.OWN_STAGE:
        change = f"The stage {ingest.stage} does not use the storage integration {ingest.storage_integration}."
        remedy = "dvflow alters only a stage that it has made. Alter it yourself, or leave out 'storage_integration'."
    elif (is_stored_external := _is_external_table(session, table)) not in (None, is_external):
        kind = "an external table" if is_stored_external else "no external table"
        change = f"{table} is {kind}, which does not fit 'method: {ingest.method}'."
        remedy = "Name another table, or drop this one if nothing of it has loaded."
    else:
        return
    yield Edit(words.source_title(model.source), change, "refused", remedy, is_about_other_source=True)


def _is_external_table(session: Session, table: Relation) -> bool | None:
    """None if there is no such table."""
    return bool(streams.show(session.engine, "EXTERNAL TABLES", table)) if session.engine.columns(table) else None


def _other_table(model: SourceModel, old_table: Relation, session: Session | None) -> Iterator[Edit]:
    source = model.source
    edit = Edit(words.source_title(source), f"Its table was {old_table}, and is now {source.table}.")
    if source.ingest and not _has_rows(model, session):
        yield edit.refused(
            "A new table would not have the rows of the files that have loaded. Rename the table in Snowflake first,"
            " or add a source of another name."
        )
    elif source.is_kappa or source.ingest:
        outcome = f"Rows that were seen do not land again. Rows that only {old_table} has are not read: run first."
        yield replace(edit, outcome=f"Any stream or pipe moves to it. {outcome} Run `dvflow grants` again.")


def _has_rows(model: SourceModel, session: Session | None) -> bool:
    _, table = stages.ingest_of(model)
    return (
        session is not None
        and bool(session.engine.columns(table))
        and not session.engine.is_empty(table, has_ghost=False)
    )


def _ingest_edit(model: SourceModel, key: str, before: object, after: object) -> Edit:
    ingest, _ = stages.ingest_of(model)
    was, now = ("not set" if value is None else value for value in (before, after))
    edit = Edit(words.source_title(model.source), f"'ingest.{key}' was {was}, and is now {now}.")
    outcome = _REPLACES[ingest.method]
    if key == "method" and "external_table" in (before, after):
        return edit.refused(
            f"The rows of an external table and of a copy differ, so all would land again. {_NEW_SOURCE}"
        )
    if key == "method":
        outcome = "The files that the table lacks are copied, and no other."
    elif key == "stage":
        outcome += " A file of another name, or one that was copied there, may count as new."
    elif key == "format" and ingest.method != "external_table":
        outcome += " The file format is replaced. Run `dvflow grants` again."
    elif key == "storage_integration":
        outcome = "The stage is altered." if after else "The stage stays as it is."
    elif key == "infer_schema" or (key == "notification_integration" and ingest.method != "pipe"):
        outcome = "Nothing that exists changes."
    return replace(edit, outcome=outcome)


def _start_or_end_of_ingest(model: SourceModel, session: Session | None) -> Edit:
    source, title = model.source, words.source_title(model.source)
    if source.ingest is None:
        return Edit(title, "It no longer has 'ingest'.", "safe", f"dvflow brings no more files into {source.table}.")
    edit = Edit(title, "It now has 'ingest'.", "safe", "Each staged file that no row names in file_name is copied.")
    if source.ingest.method == "external_table" and session is None:  # or else the table itself has told
        return edit.refused(f"An external table cannot take the place of a table that has loaded. {_NEW_SOURCE}")
    return edit
