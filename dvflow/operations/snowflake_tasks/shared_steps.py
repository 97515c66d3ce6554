"""The steps that the task of a landing and that of a loader have in common."""

from __future__ import annotations

import json
from collections.abc import Mapping

from dvflow.deploy.definition import source_fingerprint
from dvflow.engines.snowflake import masking
from dvflow.engines.snowflake.locks import TableLock
from dvflow.ledger.migrations import latest_version
from dvflow.model.relation import Relation
from dvflow.operations.snowflake_tasks.basis import Basis
from dvflow.operations.snowflake_tasks.block import TRY_AGAIN, Block, Stop
from dvflow.sqlgen.templates import render

WRITE_AGAIN = "Write the tasks again with dvflow sql --tasks --db, and run that script."
_MASKED_ROLE = Stop("masked_role", "Personal columns are masked for the owner of this task. Grant it the loader role.")
_OTHER_MANIFEST = Stop(
    "other_manifest",
    f"The source is deployed from another manifest or release, or has edits that this task lacks. {WRITE_AGAIN}",
)
_ROWS_MISSING = Stop("rows_missing", "Landing lacks rows that this load needs. Use dvflow run, which names them.")
# The parts of a stored definition that shape a task's statements, and that the source's fingerprint does not cover.
_SHAPING = ("logic", "attributes_from", "columns_from", "satellites_from", "pooled_from", "narrower_types")


def begin(block: Block, basis: Basis, target: Relation, also: Mapping[str, str]) -> None:
    """Begins the transaction, locks the target and checks the deployment. Then it reads the clock, and `also`."""
    dialect, settings = basis.dialect, basis.model.settings
    if basis.model.source.has_pii:
        block.ask(masking.count_unmasked(dialect, settings), "unmasked")
        block.stop_if("unmasked = 0", _MASKED_ROLE)
    lock = TableLock(dialect, settings, target, ":load_id")
    block.run("BEGIN TRANSACTION")
    block.run(lock.take())
    block.count(lock.take_turn(), "turns_taken")
    block.stop_if("turns_taken <> 1", TRY_AGAIN)
    newest = f"SELECT fingerprint, definition FROM {basis.of_source('deployments')} ORDER BY revision DESC LIMIT 1"
    block.select(
        {"is_deployed": "d.matches", "format_version": "f.version", "load_timestamp": dialect.clock, **also},
        f"(SELECT COUNT(*) AS matches FROM ({newest}) n WHERE {_is_as_written_for(basis)}) d\n"
        f"CROSS JOIN (SELECT COALESCE(MAX(format_version), 0) AS version FROM {basis.ledger('format')}) f",
    )
    block.stop_if(f"is_deployed = 0 OR format_version <> {latest_version()}", _OTHER_MANIFEST)


def refuse_missing_rows(block: Block, basis: Basis, among: str, *, when: str) -> None:
    """Stops unless landing has all rows of the deliveries `d` that meet `among`, but for those known to be gone."""
    needed = render("tasks/needed", basis.dialect, basis.model.settings, flow=basis.model, among=among)
    totals = {"first_needed": "MIN(delivery_id)", "last_needed": "MAX(delivery_id)", "rows_needed": "SUM(rows_read)"}
    block.select(totals, f"({needed}) n", when=when)
    block.ask(
        f"SELECT COUNT(*) FROM {basis.landing} WHERE dv_delivery_id BETWEEN :first_needed AND :last_needed"
        f" AND dv_delivery_id IN (SELECT delivery_id FROM ({needed}) n)",
        "rows_found",
        when=f"{when} AND rows_needed > 0",
    )
    block.stop_if(f"{when} AND rows_found <> rows_needed", _ROWS_MISSING)


def _is_as_written_for(basis: Basis) -> str:
    """A condition on a row of `deployments`. A definition is stored with sorted keys, so equal parts are equal text."""
    literal, stored = basis.dialect.literal, json.loads(basis.definition.to_json())
    conditions = [f"fingerprint = {literal(source_fingerprint(basis.model))}"]
    for key in _SHAPING:
        if key in stored:
            part = f'"{key}": {json.dumps(stored[key], sort_keys=True)},'
            conditions.append(f"CONTAINS(definition, {literal(part)})")
        else:
            part = f'"{key}": {{'
            conditions.append(f"NOT CONTAINS(definition, {literal(part)})")
    return "\n    AND ".join(conditions)
