"""The task that lands a source's table. It leaves the ledger as `landing.readers.table_landing` would."""

from __future__ import annotations

import json
from dataclasses import replace

from dvflow.landing.joint_verdicts import Pool
from dvflow.landing.pending_rows import RAW, VERDICT_COLUMNS, VERDICTS, Label
from dvflow.landing.readers.capture import Capture
from dvflow.ledger.deliveries import next_delivery_id_query
from dvflow.loading.landing_history import history_targets
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.operations.snowflake_tasks import source_checks
from dvflow.operations.snowflake_tasks.basis import Basis
from dvflow.operations.snowflake_tasks.block import TRY_AGAIN, Block, Stop
from dvflow.operations.snowflake_tasks.shared_steps import begin, refuse_missing_rows
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.tables import temporary_table

_HAS_WORK = "new_rows > 0"
_IS_LATE = f"{_HAS_WORK} AND first_timestamp <= newest_timestamp"
_ROWS_LOST = Stop(
    "rows_lost", "Rows are gone from the table under its stream. Restore what you can, and use dvflow recover."
)
_BAD_SNAPSHOT = Stop(
    "bad_snapshot", "The full delivery is empty, or has several applied timestamps. Use dvflow run, which holds it."
)
_TOO_LATE = Stop(
    "too_late", "A row is older than the landing rows that are kept. Use dvflow run once, which traps or holds it."
)


def landing_block(basis: Basis) -> Block:
    block = Block()
    source_checks.check_columns(block, basis)
    if basis.model.source.is_kappa:
        # A new stream yields the rows that were there at its creation first, and the rest on a second pass.
        with block.repeating_until("continues_stream > 0"):
            _LandingPass(block, basis).write()
    else:
        _LandingPass(block, basis).write()
    return block


class _LandingPass:
    """Writes the steps of one read and its transaction."""

    def __init__(self, block: Block, basis: Basis) -> None:
        self.block, self.basis = block, basis
        self.dialect, self.model, self.source = basis.dialect, basis.model, basis.model.source
        self.capture = Capture.of(self.dialect, self.model, basis.columns)
        self.raw = self.capture.pending_rows().raw
        self.label = Label("table", str(self.source.table), header=tuple(basis.columns))
        self.last_arrival_id = f"(SELECT COALESCE(MAX(arrival_id), 0) FROM {basis.of_source('arrivals')})"

    def write(self) -> None:
        block = self.block
        self._plan_read()
        block.run(temporary_table(self.dialect, RAW, self.capture.columns))
        block.run(temporary_table(self.dialect, VERDICTS, VERDICT_COLUMNS))
        self._begin()
        self._copy()
        source_checks.check_no_column_added(block, self.basis)
        source_checks.check_erased_keys(block, self.basis, self.capture)
        self._land()
        self._judge_delivery()
        block.run(self.capture.remember(f"{self.last_arrival_id} + 1"), when="changed_rows > 0")
        self._record_arrival()
        block.run("COMMIT")

    def _plan_read(self) -> None:
        """Finds out what the last read has left for this one."""
        is_kappa = self.source.is_kappa
        is_of_table = f"path = {self.dialect.literal(self.label.path)}"
        is_settled = f"{is_of_table} AND status NOT IN ('held', 'gone', 'stopped')"

        def of_last_read(value: str) -> str:
            return f"MAX_BY(COALESCE({value}, ''), CASE WHEN {is_settled} THEN arrival_id END)"

        values = {
            "planned_after": "COALESCE(MAX(arrival_id), 0)",
            "last_settled": f"COALESCE(MAX(CASE WHEN {is_settled} THEN arrival_id END), -1)",
            "notes_text": of_last_read("digest"),
        }
        if is_kappa:
            source_checks.check_stream(self.block, self.basis)
            values["continues_stream"] = f"CASE WHEN {of_last_read('signature')} = :stream_text THEN 1 ELSE 0 END"
        self.block.select(values, self.basis.of_source("arrivals"))
        if self.source.is_appended:
            source_checks.check_renames(self.block, self.basis)
        source_checks.check_seen_rows(self.block, self.basis, when="continues_stream = 0" if is_kappa else None)

    def _begin(self) -> None:
        basis = self.basis
        position = {
            "last_arrival": self.last_arrival_id,
            "delivery_id": f"({next_delivery_id_query(self.dialect, self.model.settings, self.source.name)})",
            "newest_timestamp": f"(SELECT MAX(applied_to) FROM {basis.of_source('deliveries')})",
            "gap_timestamp": f"(SELECT MAX(applied_to) FROM {basis.of_source('gaps')})",
        }
        begin(self.block, basis, names.landing(self.model), position)
        # The transaction sees a stream as of its start, with the rows that a rival has landed while it waited.
        self.block.stop_if("last_arrival <> planned_after", TRY_AGAIN)

    def _copy(self) -> None:
        """Fills the raw table, and counts its rows."""
        block, capture, source = self.block, self.capture, self.source
        assert source.table is not None
        if source.is_kappa:
            stream = names.capture_stream(self.model)
            block.run(capture.insert(stream, is_all_new=True), when="continues_stream > 0")
            block.run(capture.insert(stream, is_all_new=False), when="continues_stream = 0")
        else:
            block.run(capture.insert(source.table, is_all_new=False))
        source_checks.screen_files(block, self.basis, capture)
        counts = {
            "present_rows": "COUNT(dv_row_number)",
            "changed_rows": "COUNT(CASE WHEN dv_change <> 0 THEN 1 END)",
            "new_rows": f"COUNT(CASE WHEN dv_change {'>' if source.is_appended else '<>'} 0 THEN 1 END)",
        }
        block.select(counts, self.raw)
        if source.replaces_snapshots:
            block.stop_if("present_rows = 0", _BAD_SNAPSHOT)
        if source.is_kappa:
            self._refuse_lost_rows(source.table)

    def _refuse_lost_rows(self, table: Relation) -> None:
        block, relation = self.block, self.dialect.relation
        # With the new rows counted in, this also notices a stream that was replaced after it was looked at.
        block.ask(
            f"SELECT COALESCE(SUM(dv_copies), 0) + :new_rows - (SELECT COUNT(*) FROM {relation(table)})"
            f" FROM {relation(names.seen_rows(self.model))}",
            "lost_rows",
        )
        block.stop_if("lost_rows > 0 OR changed_rows > new_rows", _ROWS_LOST)

    def _land(self) -> None:
        basis, deliveries = self.basis, self.basis.of_source("deliveries")
        rows = replace(self.capture.pending_rows(), mapped=basis.definition.mapped)
        if self.source.is_overwritten:
            retracted = f"SELECT origin_id FROM {deliveries} AND kind = 'retraction'"
            reads = f"{deliveries} AND kind = 'table' AND origin_id NOT IN ({retracted})"
            rows = replace(rows, repeats_rejects_of=f"(SELECT MAX(delivery_id) FROM {reads})")
        for statement in rows.statements(":delivery_id", self.label, Stamp()):
            self.block.run(statement, when=_HAS_WORK)
        # Drift is read from the headers, so this one needs the table's own order, and the lengths of its texts.
        self.block.run(
            f"UPDATE {basis.ledger('deliveries')} SET header = :header_text"
            f" WHERE {basis.is_of_source} AND delivery_id = :delivery_id",
            when=f"{_HAS_WORK} AND header_text <> {self.dialect.literal(self.label.header_json)}",
        )

    def _judge_delivery(self) -> None:
        """Stops where a run would hold the delivery, and judges its rows with those that landed before."""
        block = self.block
        landed = {
            "landed_id": "MAX(delivery_id)",
            "first_timestamp": "MIN(applied_from)",
            "last_timestamp": "MAX(applied_to)",
            "unfiltered_rows": "SUM(rows_accepted + rows_trapped)",
        }
        block.select(landed, f"{self.basis.of_source('deliveries')} AND delivery_id = :delivery_id")
        if self.source.replaces_snapshots:
            block.stop_if("first_timestamp <> last_timestamp OR unfiltered_rows = 0", _BAD_SNAPSHOT)
        block.stop_if("first_timestamp <= gap_timestamp", _TOO_LATE)
        if history_targets(self.model):
            refuse_missing_rows(block, self.basis, "d.applied_to >= :first_timestamp", when=_IS_LATE)
        if self.source.is_appended:
            self._judge_jointly()

    def _judge_jointly(self) -> None:
        block, definition = self.block, self.basis.definition
        members, trigger = f"d.origin_id >= {definition.pooled_from}", "dv_delivery_id >= :delivery_id"
        reach = "dv_applied_timestamp BETWEEN :first_timestamp AND :last_timestamp"
        pool = Pool(self.dialect, self.model, members, trigger, definition, reach)
        counts = []
        for number, statement in enumerate(pool.trapping(":delivery_id"), 1):
            counts.append(f"contradicted_{number}")
            block.count(statement, counts[-1], when=_IS_LATE)
        for statement in pool.bringing_in_line() if counts else ():
            block.run(statement, when=f"{_IS_LATE} AND {' + '.join(counts)} > 0")

    def _record_arrival(self) -> None:
        """Without a signature, the next run compares a table's rows. A stream's says that it is in step with them."""
        literal, is_kappa = self.dialect.literal, self.source.is_kappa
        row = {
            "source": literal(self.source.name),
            "arrival_id": ":last_arrival + 1",
            "path": literal(self.label.path),
            "status": "CASE WHEN :landed_id IS NULL THEN 'empty' ELSE 'landed' END",
            "signature": ":stream_text" if is_kappa else "NULL",
            "digest": f"CASE WHEN :landed_id IS NULL THEN {literal(self._notes)} ELSE '{{}}' END",
            "delivery_id": ":landed_id",
            "run_id": ":run_id",
            "seen_at": ":load_timestamp",
        }
        is_news = "changed_rows > 0 OR last_settled <> last_arrival" + (" OR continues_stream = 0" if is_kappa else "")
        insert = f"INSERT INTO {self.basis.ledger('arrivals')} ({', '.join(row)})\nSELECT {', '.join(row.values())}"
        self.block.run(insert, when=is_news)

    @property
    def _notes(self) -> str:
        """What a read without a delivery leaves for the next one."""
        return json.dumps({"columns": [column.name for column in self.basis.columns]})
