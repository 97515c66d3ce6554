"""The statements that bring a source's streams, stage, file format and ingested table in line with the manifest.

`native_edits` has refused what they cannot do. Landing makes the pipe and the capture stream afterwards.
"""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.deploy.native_facts import changed_keys, native_facts, no_longer_wanted, relations
from dvflow.engines.base import Engine
from dvflow.engines.snowflake import stages, streams
from dvflow.ledger.deployments import Deployment, Facts
from dvflow.model import names
from dvflow.model.vault import SourceModel, Vault
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.templates import render

_KEYS_OF_AN_EXTERNAL_TABLE = {"stage", "url", "format", "pattern"}


def native_statements(engine: Engine, vault: Vault, model: SourceModel, previous: Deployment | None) -> Iterator[str]:
    dialect, wanted = engine.dialect, native_facts(model)
    deployed = previous.definition.native if previous else {}
    if no_longer_wanted(deployed, wanted, "pipes") or no_longer_wanted(deployed, wanted, "streams"):
        yield from drops(dialect, deployed, vault)
    if previous and wanted and not deployed:
        yield from _unrecorded_drops(engine, model, wanted)
    elif model.source.is_kappa and no_longer_wanted(deployed, wanted, "table"):
        # The new stream starts with the new table's rows, and those that were seen do not land again.
        yield f"DROP STREAM IF EXISTS {dialect.relation(names.capture_stream(model))}"
    if model.source.ingest and not model.source.is_retired:
        yield from _stage_statements(engine, model)
        yield from _table_statements(engine, model, changed_keys(deployed, wanted))
        ingest, table = stages.ingest_of(model)
        if ingest.method != "external_table" and not deployed.get("ingest") and engine.columns(table):
            # Without it, a table that was there first would lose the values under any new header.
            yield f"ALTER TABLE {dialect.relation(table)} SET ENABLE_SCHEMA_EVOLUTION = TRUE"


def drops(dialect: Dialect, deployed: Facts, vault: Vault) -> Iterator[str]:
    """Drops the pipes and streams that no source has any more. The ledger, the table and the stage keep all rows."""
    for kind, object_type in (("pipes", "PIPE"), ("streams", "STREAM")):
        unwanted = relations(deployed, kind)
        for model in vault.source_models.values() if unwanted else ():  # sources of one table share its pipe
            left_by_source = no_longer_wanted(deployed, native_facts(model), kind)
            unwanted = [relation for relation in unwanted if relation in left_by_source]
        for relation in unwanted:
            yield f"DROP {object_type} IF EXISTS {dialect.relation(relation)}"


def script_guard(dialect: Dialect, model: SourceModel, deployment: Deployment) -> Iterator[str]:
    """For a script, which only creates what is missing: a statement that fails if another manifest is deployed."""
    if dialect.capabilities.streams:
        facts = {"source": model.source.name, "fingerprint": deployment.fingerprint}
        yield render("deploy/refuse_edit", dialect, model.settings, **facts)


def _unrecorded_drops(engine: Engine, model: SourceModel, wanted: Facts) -> Iterator[str]:
    """Format 1 recorded none of these objects, so the warehouse is asked for those that no longer fit."""
    dialect, source, stream = engine.dialect, model.source, names.capture_stream(model)
    if found := streams.state(engine, stream):
        problem = streams.capture_problem(dialect, model, found)
        if not wanted["streams"] or problem in ("on another table", "of the wrong type"):
            yield f"DROP STREAM IF EXISTS {dialect.relation(stream)}"
    if source.ingest and source.table and not wanted["pipes"]:
        pipe = stages.pipe(source.table)
        if streams.show(engine, "PIPES", pipe):
            yield f"DROP PIPE IF EXISTS {dialect.relation(pipe)}"


def _stage_statements(engine: Engine, model: SourceModel) -> Iterator[str]:
    """A stage is never replaced, since that would break its pipes and external tables, and remove internal files."""
    dialect, (ingest, _) = engine.dialect, stages.ingest_of(model)
    found = streams.show(engine, "STAGES", ingest.stage)
    if found is None:
        yield stages.statement("stage", dialect, model)
    elif ingest.storage_integration and found["storage_integration"] != dialect.fold(ingest.storage_integration):
        integration = dialect.quote(ingest.storage_integration)
        yield f"ALTER STAGE {dialect.relation(ingest.stage)} SET STORAGE_INTEGRATION = {integration}"


def _table_statements(engine: Engine, model: SourceModel, edited_keys: list[str]) -> Iterator[str]:
    dialect, (ingest, table) = engine.dialect, stages.ingest_of(model)
    file_format = streams.show(engine, "FILE FORMATS", stages.file_format(table))
    # One of the right type stays, with any options that its owner has set.
    is_new_format = file_format is None or file_format["type"].lower() != ingest.format
    if is_new_format:
        yield stages.statement("file_format", dialect, model, replace=file_format is not None)
    present = [column.name for column in engine.columns(table)]
    if ingest.method != "external_table":
        # Even with IF NOT EXISTS, these need the privilege to create the table, and its ownership.
        creation, completion = stages.table_statements(dialect, model)
        wanted = map(dialect.fold, [*stages.column_names(dialect, model), *stages.FILE_METADATA])
        if not present:
            yield creation
        if not set(wanted).issubset(present):
            yield completion
        return
    # A column stays even if it leaves the manifest, since the rows' fingerprints have its values in them.
    stored = [name for name in present if name.casefold() != "value"]
    columns = stages.column_names(dialect, model, stored)
    if not stored or is_new_format or _KEYS_OF_AN_EXTERNAL_TABLE.intersection(edited_keys):
        yield stages.statement("external_table", dialect, model, columns=columns, replace=bool(stored))
        return
    for name in columns:
        if name not in stored:
            column = stages.statement("external_column", dialect, model, name=name)
            yield f"ALTER TABLE {dialect.relation(table)} ADD COLUMN {column}"
