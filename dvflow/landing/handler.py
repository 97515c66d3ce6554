"""The handler of a source's landing unit, which also owns its error mart and sends its alerts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Self

from dvflow.engines.snowflake import masking, stages, streams
from dvflow.errors import DvflowError, TransientError
from dvflow.handler import CheckQuery, DataVersion, Grant, Handler, SqlContext
from dvflow.intake.found_file import StorageError
from dvflow.landing.completions import record_completions
from dvflow.landing.error_views import error_view_columns
from dvflow.landing.readers import reader_for
from dvflow.landing.readers.base import SourceReader
from dvflow.landing.retention import apply_retention, sources_to_prune
from dvflow.loading.repair import repair
from dvflow.model import names
from dvflow.model.columns import Column
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.lineage import reader_views
from dvflow.plan.units import LandingUnit
from dvflow.session import Session, UnitResult, new_load_id
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.key_codes import indexed_landing_table
from dvflow.sqlgen.row_rules import UNKNOWN_KEY
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.tables import Table, landing_table, rejects_table, seen_table
from dvflow.sqlgen.templates import render

# Every task of a source asks this handler for its tables. What only some runs need is imported inside the methods.


class LandingHandler(Handler[LandingUnit]):
    _settled: Mapping[str, str | None] = MappingProxyType({})
    _reader: SourceReader | None = None  # one that has listed its files already, or has looked at its stream

    def run(self, session: Session, result: UnitResult) -> None:
        """`without_work` must know of each step here, since a run skips them all for a source that it finds idle."""
        model = self.unit.model
        try:
            self._take_reader(session).land(result)
            if session.options.replay:
                from dvflow.landing.replay import replay

                replay(session, model, result)
            if self._replays_amended_rows(session):
                from dvflow.landing.replay import replay_amended

                session.retrying(lambda: replay_amended(session, model))  # for rows that were released since
            apply_retention(session, model, result)
        except DvflowError as error:
            # A source that has stopped may be overdue, or its stream stale. Alerts need the database, not the storage.
            if isinstance(error, StorageError) or not isinstance(error, TransientError):
                self._send_alerts(session, result)
            raise
        self._send_alerts(session, result)

    @classmethod
    def without_work(cls, session: Session, handlers: Sequence[Self]) -> Iterable[Self]:
        """Only a table itself, or its stream, can tell whether it has changed. So one without a stream always runs."""
        if session.options.replay:
            return ()
        candidates = {handler.unit.source: handler for handler in handlers}
        of_files, of_streams = cls._file_sources(handlers), cls._kappa_models(session, handlers)
        settled = session.ledger.overview.settled_files(of_files) if of_files else {}
        models = [candidates[source].unit.model for source in settled]
        busy = {source for source, handler in candidates.items() if handler._replays_amended_rows(session)}
        if models or of_streams:
            busy |= sources_to_prune(session, [*models, *of_streams])
        if session.channels:
            from dvflow.landing.alerts import sources_to_alert

            busy |= sources_to_alert(session, models) if models else set()
            busy |= {model.source.name for model in of_streams}  # only its unit can tell which alerts are due
        for source, files in settled.items():
            candidates[source]._settled = files
        quiet = list(settled)
        if of_streams:
            from dvflow.landing.readers.kappa_look import look_at
            from dvflow.landing.readers.tables import TableReader

            for source, look in look_at(session, of_streams).items():
                candidates[source]._reader = TableReader(session, candidates[source].unit.model, look)
                if look.is_idle:
                    quiet.append(source)
        return [candidates[source] for source in quiet if source not in busy]

    @classmethod
    def queries_about_work(cls, session: Session, handlers: Sequence[Self]) -> list[str]:
        queries = []
        if of_files := cls._file_sources(handlers):
            queries.append(session.ledger.overview.settled_files_query(of_files))
        if of_streams := cls._kappa_models(session, handlers):
            from dvflow.landing.readers.kappa_look import look_queries

            queries += look_queries(session, of_streams)
        return queries

    @classmethod
    def _file_sources(cls, handlers: Sequence[Self]) -> list[str]:
        return [handler.unit.source for handler in handlers if not handler.unit.model.source.table]

    @classmethod
    def _kappa_models(cls, session: Session, handlers: Sequence[Self]) -> list[SourceModel]:
        """Those for which a stream can speak. It says nothing of staged files that a run has yet to copy."""
        streamed = [
            handler.unit.model for handler in handlers if streams.is_streamed(session.dialect, handler.unit.model)
        ]
        return [model for model in streamed if not (model.source.ingest or model.source.dedup)]

    def is_idle(self, session: Session, result: UnitResult) -> bool:
        reader = self._take_reader(session)
        is_idle = reader.is_idle(self._settled, result)
        self._reader = None if is_idle else reader
        return is_idle

    def _take_reader(self, session: Session) -> SourceReader:
        """In a parallel run, the unit may have another session than the one that started the run."""
        reader, self._reader = self._reader, None
        if reader is None:
            return reader_for(session, self.unit.model)
        return reader if reader.session is session else replace(reader, session=session)

    def tables(self, context: SqlContext) -> Iterator[Table]:
        model = self.unit.model
        yield indexed_landing_table(context.dialect, model)
        yield rejects_table(model)
        if model.source.table:
            yield seen_table(model)

    def views(self, context: SqlContext) -> Iterator[View]:
        model = self.unit.model
        views = {"reject_history": names.reject_history(model), "open_rejects": names.open_rejects(model)}
        if model.source.review:
            views["exceptions"] = names.exceptions(model)
        for template, relation in views.items():
            query = self._render(context, f"deploy/{template}", code=UNKNOWN_KEY)
            yield View(relation, query, columns=error_view_columns(template, model.source))

    def native_objects(self, context: SqlContext) -> Iterator[str]:
        """A deploy that has a connection looks at what is there, in `deploy.native` and `deploy_on_inputs`."""
        if self._needs_mask_probe(context) and not context.columns_of(masking.probe_table(context.settings)):
            yield masking.create_probe(context.dialect, context.settings)
        if not context.is_script or self.unit.is_retired:
            return
        yield from stages.creations(context.dialect, self.unit.model)
        if streams.has_capture_stream(context.dialect, self.unit.model):
            yield streams.capture_stream_script(context.dialect, self.unit.model)

    def deploy_on_inputs(self, session: Session) -> None:
        model = self.unit.model
        if self.unit.is_retired:
            return
        if model.source.ingest and model.source.ingest.method == "pipe":
            from dvflow.landing.pipes import deploy_pipe

            deploy_pipe(session, model)
        if streams.is_streamed(session.dialect, model):
            streams.make_capture_stream(session.engine, model, replace=False)
        elif streams.follows_upserts(session.dialect, model):
            streams.renew_upsert_stream(session.engine, model)  # if there can be none, runs and `status` say so

    def locks(self) -> Iterable[Relation]:
        """The landing table's lock also covers the source's rejects and its entries in the ledger."""
        return [self.unit.relation]

    def before_creating_again(self, session: Session, table: Table) -> None:
        if table.relation != names.seen_rows(self.unit.model):
            return
        if any(delivery.kind == "table" for delivery in session.ledger.deliveries.of(self.unit.source)):
            raise DvflowError(
                f"The ledger has lost {table.relation}, so new rows cannot be told from old ones",
                "Restore it from a backup.",
            )

    def after_redeploy(self, session: Session) -> None:
        """An edit of `complete_when` applies to the snapshots that have landed."""
        if self.unit.model.source.table:
            repair(session, self.unit.model)
            record_completions(session, self.unit.model, new_load_id())

    @classmethod
    def data_versions(cls, session: Session, handlers: Sequence[Self]) -> Iterator[DataVersion]:
        changes = session.ledger.overview.last_changes([handler.unit.source for handler in handlers])
        for unit in (handler.unit for handler in handlers):
            accepted, trapped = changes[unit.source]
            if accepted:
                yield DataVersion(unit.id, unit.relation, accepted)
            if trapped:
                yield from (DataVersion(unit.id, view, trapped) for view in reader_views(unit))

    def columns(self, context: SqlContext) -> Sequence[Column]:
        return landing_table(self.unit.model).columns

    def checks(self, context: SqlContext) -> Iterator[CheckQuery]:
        meaning = "deliveries whose rows read, accepted and trapped do not add up"
        yield CheckQuery("row_counts", self.unit.relation, meaning, self._render(context, "check/counts"))

    def checks_now(self, session: Session, context: SqlContext) -> Iterator[CheckQuery]:
        yield from self.checks(context)
        source = self.unit.model.source
        if source.table and (
            source.cursor or source.dedup or streams.follows_upserts(context.dialect, self.unit.model)
        ):
            from dvflow.landing.readers.tables import TableReader

            if query := TableReader(session, self.unit.model).missed_rows():
                meaning = (
                    "rows that its cursor, stream or dedup refresh has missed, and that `dvflow run --rescan` loads"
                )
                yield CheckQuery("missed_rows", source.table, meaning, query)

    def script(self, context: SqlContext) -> list[str]:
        from dvflow.landing.pending_rows import Label, PendingRows

        source = self.unit.model.source
        applied = None if source.applied_column else ":applied_timestamp"
        rows = PendingRows(context.dialect, self.unit.model, fixed_applied=applied)
        return rows.statements(":delivery_id", Label("table" if source.table else "file", ""), Stamp())

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        model = self.unit.model
        privileges = ["SELECT", "INSERT"]
        if model.source.revisits_rows:  # a later row can get an earlier one trapped
            privileges.append("UPDATE")
        if model.settings.retention.landing is not None:
            privileges.append("DELETE")
        for grant in super().loader_grants(context):
            yield grant._replace(privileges=", ".join(privileges)) if grant.relation == self.unit.relation else grant
        if self._needs_mask_probe(context):
            yield Grant("SELECT", "TABLE", masking.probe_table(context.settings))
        if model.source.ingest:
            yield from map(Grant._make, stages.loader_privileges(model))
        elif model.source.table:
            yield Grant("SELECT", "TABLE", model.source.table)
        if streams.is_streamed(context.dialect, model):
            yield Grant("SELECT", "STREAM", names.capture_stream(model))
        elif streams.follows_upserts(context.dialect, model):
            yield Grant("SELECT", "STREAM IF EXISTS", names.capture_stream(model))

    def owned_by_loader(self, context: SqlContext) -> Iterator[tuple[str, Relation]]:
        source = self.unit.model.source
        if source.table and source.ingest and source.ingest.method == "external_table":  # only its owner may refresh it
            yield "EXTERNAL TABLE", source.table

    def reader_grants(self, context: SqlContext, *, with_pii: bool) -> Iterator[Grant]:
        model = self.unit.model
        if with_pii or not model.source.has_pii:
            yield Grant("SELECT", "VIEW", names.open_rejects(model))
            yield Grant("SELECT", "VIEW", names.reject_history(model))

    def _needs_mask_probe(self, context: SqlContext) -> bool:
        """A task asks it whether or not masking is on, and its owner may create no table."""
        return self.unit.has_pii and context.dialect.capabilities.masking_policies

    def _replays_amended_rows(self, session: Session) -> bool:
        return self.unit.model.source.revisits_rows and session.deployed[self.unit.source].definition.has_late_columns

    def _render(self, context: SqlContext, template: str, **values: object) -> str:
        return render(template, context.dialect, context.settings, flow=self.unit.model, **values)

    def _send_alerts(self, session: Session, result: UnitResult) -> None:
        if session.channels:
            from dvflow.landing.alerts import send_alerts

            result.warnings += send_alerts(session, self.unit.model)
