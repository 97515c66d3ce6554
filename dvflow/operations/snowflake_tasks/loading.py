"""The task that loads one hub, link, satellite or reference table."""

from __future__ import annotations

from dvflow.engines.snowflake import streams
from dvflow.ledger.loads import LoadStatements
from dvflow.model import names
from dvflow.model.entities import Satellite
from dvflow.operations.snowflake_tasks.basis import Basis
from dvflow.operations.snowflake_tasks.block import TRY_AGAIN, Block, Stop
from dvflow.operations.snowflake_tasks.shared_steps import begin, refuse_missing_rows
from dvflow.plan.units import LoaderUnit
from dvflow.raw_vault.handler import loader_sql
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.stamp import Stamp

_HAS_WORK = "claimed > 0"
_MISFIT = Stop(
    "misfit", "A row that landed before this satellite existed does not fit it. Use dvflow run, which names it."
)


def loader_block(basis: Basis, unit: LoaderUnit) -> Block:
    block, ledger, is_kappa = Block(), LoadStatements(basis.dialect, unit), unit.model.source.is_kappa
    sql = loader_sql(basis.context, unit, DeliveryRange())
    if is_kappa:
        _renew_stream(block, basis, unit)
    begin(block, basis, unit.relation, {"load_number": f"({ledger.next_load_number()})"})
    block.ask(ledger.is_after_last_load(":load_timestamp"), "is_later")
    block.stop_if("is_later < 1", TRY_AGAIN)
    if is_kappa:
        block.run(streams.consume_loader_stream(basis.dialect, unit), when="has_stream > 0")
    block.count(ledger.claim(":load_number"), "claimed")
    for name, query in ledger.range_queries(":load_number").items():
        block.ask(query, name, when=_HAS_WORK)
    _check_landing(block, basis, unit)
    block.count(sql.insert(sql.new_rows(), Stamp()), "rows_inserted", when=_HAS_WORK)
    block.run(ledger.record(":load_number", Stamp(), ":rows_inserted"), when=_HAS_WORK)
    block.run("COMMIT")
    return block


def _renew_stream(block: Block, basis: Basis, unit: LoaderUnit) -> None:
    """The backlog is in the ledger, so a task whose owner may not replace a stale stream goes on without it."""
    dialect, stream = basis.dialect, names.stream(unit.model, unit.entity)
    name = dialect.literal(dialect.fold(stream.name))
    block.select_shown(
        f"SHOW STREAMS LIKE {name} IN SCHEMA {dialect.schema(stream.schema)}",
        {"has_stream": "COUNT(*)"},
        f""""name" = {name} AND LOWER("stale") = 'false'""",
    )
    block.attempt(streams.create_loader_stream(dialect, unit), "has_stream", when="has_stream = 0")


def _check_landing(block: Block, basis: Basis, unit: LoaderUnit) -> None:
    """Stops where a run would refuse the claimed deliveries."""
    consumed = f"SELECT delivery_id FROM {basis.ledger('consumed')} WHERE unit_id = {basis.dialect.literal(unit.id)}"
    claimed = f"{consumed} AND load_number = :load_number"
    if not isinstance(unit.entity, Satellite):
        among = f"d.delivery_id IN ({claimed})"
    elif unit.model.source.is_change_feed:  # its state rests on each key's latest row, however old that is
        among = f"d.delivery_id IN ({consumed})"
    else:
        since = f"SELECT MIN(applied_from) FROM {basis.of_source('deliveries')} AND delivery_id IN ({claimed})"
        among = f"d.delivery_id IN ({consumed}) AND d.applied_to >= ({since})"
    refuse_missing_rows(block, basis, among, when=_HAS_WORK)
    first_checked = basis.definition.satellites_from.get(unit.entity.table, 1)
    if first_checked > 1:
        block.ask(f"SELECT MIN(delivery_id) FROM ({claimed}) c", "first_claimed", when=_HAS_WORK)
        for _, query in loader_sql(basis.context, unit, DeliveryRange()).unchecked_rows(first_checked):
            block.ask(f"SELECT COUNT(*) FROM ({query}) m", "misfits", when=f"first_claimed < {first_checked}")
            block.stop_if("misfits > 0", _MISFIT)
