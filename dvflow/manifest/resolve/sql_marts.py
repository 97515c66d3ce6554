"""Marts that are written in SQL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.resolve.queries import Queries
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.sql_marts import SqlMartSpec
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.sql_marts import SqlMart, sql_marts, views_behind
from dvflow.model.vault import Vault

_AIRFLOW_TASKS = ("start", "loaded", "done", "held_deliveries")
_AIRFLOW_TASKS_OF_A_SOURCE = ("load", "coverage", "drift", "stream", "rejects")


class SqlMarts:
    """Resolves SQL marts against a vault that already has everything else."""

    def __init__(self, vault: Vault, queries: Queries, report: Report) -> None:
        self.places: dict[str, Place] = {}  # where each mart's file is named, by the mart's name
        self._vault = vault
        self._queries = queries
        self._report = report
        self._clock_readers: set[str] = set()

    def resolve(self, manifest: Manifest) -> Iterator[SqlMart]:
        specs = [spec for file in manifest.files for spec in file.marts]
        if not specs:
            return
        owners = dict.fromkeys(map(str.casefold, _task_ids(self._vault)), "a unit or a task")
        owners |= dict.fromkeys(self._queries.reserved, "another table or view")
        for spec in specs:
            if owner := owners.get(spec.name.casefold()):
                self._report.add(spec.at("name"), f"The name {quote(spec.name)} is that of {owner}", "Rename the mart.")
            elif mart := self._mart(spec):
                self.places[mart.name] = spec.at("sql")
                yield mart
            owners.setdefault(spec.name.casefold(), f"the mart at {spec.at('name')}")

    def refuse_stored_clocks(self, vault: Vault, rule_places: Mapping[str, Place]) -> None:
        """Only a view may read the clock. Rows that are stored would go out of date, though no input changes."""

        def refuse(place: Place, noun: str, inputs: Iterable[Relation], remedy: str) -> None:
            for view in views_behind(vault.marts, inputs):
                if view.name in self._clock_readers:
                    self._report.add(place, f"The {noun} reads the clock through the view {quote(view.name)}", remedy)

        remedy = "A table would go out of date. Make it a view, or take the time from the rows that it reads."
        for mart in sql_marts(vault.marts):
            if not mart.is_view:
                if mart.name in self._clock_readers:
                    self._report.add(
                        self.places[mart.name], f"The mart reads the clock (in {quote(mart.file)})", remedy
                    )
                refuse(self.places[mart.name], "mart", mart.inputs, remedy)
        for model in vault.rules:
            if model.source.rule and (place := rule_places.get(model.source.name)):
                refuse(place, "rule", model.source.rule.inputs, "Take its times from the rows that it reads.")

    def _mart(self, spec: SqlMartSpec) -> SqlMart | None:
        # This imports sqlglot, which is slow, so only a manifest with SQL loads it.
        from dvflow.manifest.rule_sql import MartQuerySql

        place = spec.at("sql")
        if (sql := self._queries.read(MartQuerySql, spec.sql, place)) is None:
            return None
        for mistake in sql.mistakes():
            self._report.add(place, f"{mistake.message} (in {quote(spec.sql)})", mistake.suggestion)
        if sql.reads_clock:
            self._clock_readers.add(spec.name)
        query, _ = self._queries.resolve(sql, spec.sql, place, spec.reads)
        return SqlMart(
            name=spec.name,
            relation=self._vault.settings.schemas.marts.relation(spec.name),
            inputs=query.inputs,
            query=query,
            file=spec.sql,
            is_view=spec.materialize == "view",
            description=spec.description,
            labels=labels_of(spec),
        )


def _task_ids(vault: Vault) -> Iterator[str]:
    """A mart's name is its unit's id. So yield the ids of units and tasks that are not named after a table it reads."""
    yield from _AIRFLOW_TASKS
    for entry in vault.dedups:
        yield from (f"dedup_{entry.name}", f"load_dedup_{entry.name}")
    for model in vault.all_models:
        source = model.source.name
        yield from (f"{task}_{source}" for task in _AIRFLOW_TASKS_OF_A_SOURCE)
        yield from (f"land_{source}", names.staging(model).name, names.persistent_staging(model).name)
        yield from (f"{feed.hub.table}__{source}" for feed in model.hub_feeds)
        yield from (f"{feed.link.table}__{source}" for feed in model.link_feeds)
        for satellite in model.satellites:
            if view := names.secondary_staging(model, satellite):
                yield view.name
