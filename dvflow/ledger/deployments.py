"""The table `deployments`: each revision of each source, with the definition against which edits are judged.

A dedup entry has revisions too, under the name `dedup:NAME`. They hold only `vault`, `copy`, `logic` and `native`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from dvflow.errors import DvflowError
from dvflow.ledger.comments import Commented
from dvflow.ledger.outcomes import Outstanding
from dvflow.ledger.queries import LedgerPart, Parameter
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import ManifestCopy, Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.templates import render

Facts = dict[str, Any]
UNFINISHED = ""
"""The fingerprint of a revision whose rows a rebuild has committed, and whose views are still to be deployed."""
# In one reply, the rows of other tables are told apart by revisions that no deployment has.
_COMMENT, _FAILING, _EXPIRED = 0, -1, -2
_REVISIONS = "SELECT source, MAX(revision) AS revision FROM {deployments} GROUP BY source"
_LATEST = (
    "SELECT d.source, d.revision, d.fingerprint, d.definition FROM {deployments} d"
    f" JOIN ({_REVISIONS}) n ON n.source = d.source AND n.revision = d.revision"
)


@dataclass(frozen=True)
class Definition:
    """What was deployed for a source. What leaves the manifest stays here, since its tables and hashes stay too.

    Attributes:
        fixed: For the source, and each of its columns, keys and tables, the facts on which stored rows depend.
        payloads: The columns in each satellite's hashdiff, in order.
        inputs: What each loader reads. One that comes to read more starts again from the first delivery.
        satellites_from: The first delivery that landed with each satellite declared.
        attributes_from: The same for each attribute that was added to a satellite later.
        columns_from: The same for each column.
        aliases_from: The same for each alias of a column.
        row_sql: The source's conditions, expressions and markers, as they were written.
        narrower_types: The types that each widened column had before, the oldest first.
        former_names: The names that each renamed column had before.
        retired: The satellites that are retired.
        pooled_from: For an appended table, the first delivery from which its rows are judged together.
        logic: The code of each check and of each setting that shapes rows, by its fingerprint. None in format 1.
        vault: The name of the vault that deployed it. None if that was not recorded.
        copy: The copy of the manifest from which it was deployed. None if that was not recorded.
        views: The views that were created, in order.
        view_digests: A fingerprint of each one's statement, by the view's name.
        personal: The columns that are marked `pii`. None if that was not recorded.
        filled: The tables that the source filled at this revision. None if that was not recorded.
        native: What shapes its streams, pipe and the like, on an engine that has them. Empty in format 1.
        dvflow_version: The release that deployed it.
    """

    fixed: dict[str, Facts] = field(default_factory=dict)
    payloads: dict[str, list[str]] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)
    satellites_from: dict[str, int] = field(default_factory=dict)
    attributes_from: dict[str, dict[str, int]] = field(default_factory=dict)
    columns_from: dict[str, int] = field(default_factory=dict)
    aliases_from: dict[str, int] = field(default_factory=dict)
    row_sql: dict[str, str] = field(default_factory=dict)
    narrower_types: dict[str, list[str]] = field(default_factory=dict)
    former_names: dict[str, list[str]] = field(default_factory=dict)
    retired: tuple[str, ...] = ()
    pooled_from: int | None = field(default=None, compare=False)
    logic: dict[str, str] | None = field(default=None, compare=False)
    vault: str | None = field(default=None, compare=False)
    copy: ManifestCopy | None = field(default=None, compare=False)
    views: tuple[Relation, ...] = field(default=(), compare=False)
    view_digests: dict[str, str] = field(default_factory=dict, compare=False)
    personal: tuple[str, ...] | None = field(default=None, compare=False)
    filled: tuple[str, ...] | None = field(default=None, compare=False)
    native: Facts = field(default_factory=dict, compare=False)
    dvflow_version: str | None = field(default=None, compare=False)

    @property
    def mapped(self) -> Mapped:
        return Mapped(self.attributes_from, self.pooled_from, self.narrower_types)

    @property
    def tables(self) -> tuple[str, ...]:
        """The tables that the source fills. Where that was not recorded, any hub or link that it ever filled counts."""
        if self.filled is not None:
            return self.filled
        parents = [table for table, facts in self.fixed.items() if "place" in facts and table not in self.payloads]
        return (*parents, *self.satellites_from)

    @property
    def column_types(self) -> dict[str, str]:
        columns = {subject: facts for subject, facts in self.fixed.items() if subject.startswith("column:")}
        return {subject.removeprefix("column:"): facts["type"] for subject, facts in columns.items()}

    @property
    def has_late_columns(self) -> bool:
        """Whether any column, alias or attribute was added after the first delivery."""
        counted = (self.columns_from, self.aliases_from, *self.attributes_from.values())
        return any(first > 1 for firsts in counted for first in firsts.values())

    def declared_after(self, delivery_id: int) -> frozenset[str]:
        """The columns that this delivery landed without."""
        return frozenset(name for name, first in self.columns_from.items() if first > delivery_id)

    @classmethod
    def from_json(cls, text: str) -> Definition:
        stored = json.loads(text)
        if "format" not in stored:
            # A command that only reads does not migrate. The import is late because few ledgers need it.
            from dvflow.ledger.migrations.v2_fixed_codes import upgraded_definition

            stored = upgraded_definition(stored)
        return cls(
            fixed=stored["fixed"],
            payloads=stored["payloads"],
            inputs=stored["inputs"],
            satellites_from=stored["satellites_from"],
            attributes_from=stored["attributes_from"],
            columns_from=stored["columns_from"],
            aliases_from=stored["aliases_from"],
            row_sql=stored.get("row_sql", {}),
            narrower_types=stored.get("narrower_types", {}),
            former_names=stored.get("former_names", {}),
            view_digests=stored.get("view_digests", {}),
            retired=tuple(stored.get("retired", ())),
            personal=tuple(stored["personal"]) if "personal" in stored else None,
            filled=tuple(stored["filled"]) if "filled" in stored else None,
            native=stored.get("native", {}),
            pooled_from=stored.get("pooled_from"),
            logic=stored.get("logic"),
            vault=stored.get("vault"),
            copy=ManifestCopy(*stored["copy"]) if "copy" in stored else None,
            views=tuple(Schema(schema, database).relation(name) for database, schema, name in stored["views"]),
            dvflow_version=stored["dvflow_version"],
        )

    def to_json(self) -> str:
        stored: Facts = {
            "format": 2,
            "fixed": self.fixed,
            "payloads": self.payloads,
            "inputs": self.inputs,
            "satellites_from": self.satellites_from,
            "attributes_from": self.attributes_from,
            "columns_from": self.columns_from,
            "aliases_from": self.aliases_from,
            "row_sql": self.row_sql,
            "pooled_from": self.pooled_from,
            "logic": self.logic,
            "vault": self.vault,
            "views": [[view.schema.database, view.schema.name, view.name] for view in self.views],
            "dvflow_version": self.dvflow_version,
        }
        for name in ("narrower_types", "former_names", "view_digests", "personal", "filled", "native"):
            if (value := getattr(self, name)) not in (None, {}):
                stored[name] = value
        if self.retired:
            stored["retired"] = self.retired
        if self.copy:
            stored["copy"] = [self.copy.place, self.copy.saved_at]
        return json.dumps(stored, sort_keys=True)


@dataclass(frozen=True)
class Deployment:
    """One revision of a source. While its fingerprint is that of the manifest, there is nothing to deploy."""

    revision: int
    fingerprint: str
    definition: Definition

    def is_same_as(self, other: Deployment) -> bool:
        """Whether both are the same revision of the same manifest."""
        is_same_shape = self.revision == other.revision and self.fingerprint == other.fingerprint
        return is_same_shape and self.definition.logic == other.definition.logic


def redeployed_meanwhile(source: str) -> DvflowError:
    """The error for a writer that finds another revision in the ledger than the one that it works from."""
    return DvflowError(
        f"Another run deployed a different manifest for source '{source}' during this one",
        "Run again, with the same manifest everywhere.",
    )


def record_first_statement(dialect: Dialect, settings: Settings, source: str, deployment: Deployment) -> str:
    """For a script: records a source's first revision, unless it has one."""
    facts = {"source": source, "fingerprint": deployment.fingerprint, "definition": deployment.definition.to_json()}
    return render("deploy/record_first", dialect, settings, **facts)


class Deployments(LedgerPart):
    def latest(self) -> dict[str, Deployment]:
        """The newest revision of every source, by the source's name."""
        return self._read(_LATEST)

    def latest_with_records(self) -> tuple[dict[str, Deployment], dict[str, Commented], Outstanding]:
        """As `latest`, with the table `comments` by subject and what is outstanding, in one statement."""
        deployments, commented, outstanding = {}, {}, Outstanding()
        for name, revision, fingerprint, text in self._queries.engine.rows(self.records_query()):
            if revision == _COMMENT:
                commented[name] = Commented(fingerprint, json.loads(text))
            elif revision == _FAILING:
                outstanding.failing.add(name)
            elif revision == _EXPIRED:
                outstanding.has_expired = True
            else:
                deployments[name] = Deployment(revision, fingerprint, Definition.from_json(text))
        return deployments, commented, outstanding

    def records_query(self) -> str:
        """The query of `latest_with_records`."""
        parts = [
            _LATEST,
            f"SELECT subject, {_COMMENT}, fingerprint, texts FROM {{comments}}",
            f"SELECT unit_id, {_FAILING}, '', '' FROM {{failing}}",
        ]
        engine = self._queries.engine
        if (kept_for := engine.settings.retention.ledger) is not None:
            kept_until = engine.dialect.add_microseconds("oldest", str(kept_for // timedelta(microseconds=1)))
            parts.append(
                f"SELECT '', {_EXPIRED}, '', '' FROM (SELECT MIN(finished_at) AS oldest FROM {{outcomes}}) o"
                f" WHERE {kept_until} < {engine.dialect.clock}"
            )
        return self._queries.sql(" UNION ALL ".join(parts))

    def changed_since(self, known: Mapping[str, Deployment]) -> dict[str, Deployment]:
        """As `latest`, but without the revisions that are `known`, whose definitions it does not read."""
        revisions = self._queries.rows(_REVISIONS)
        changed = [source for source, last in revisions if source not in known or known[source].revision != last]
        return self._read(_LATEST + " WHERE d.source IN ({sources})", sources=changed) if changed else {}

    def latest_fingerprint(self, source: str) -> str | None:
        query = "SELECT fingerprint FROM {deployments} WHERE source = {source} ORDER BY revision DESC LIMIT 1"
        fingerprint: str | None = self._queries.value(query, source=source)
        return fingerprint

    def history(self, source: str) -> list[tuple[datetime, Definition]]:
        """Each revision's time and definition, the oldest first."""
        query = "SELECT deployed_at, definition FROM {deployments} WHERE source = {source} ORDER BY revision"
        return [(moment, Definition.from_json(text)) for moment, text in self._queries.rows(query, source=source)]

    def every_definition(self) -> list[tuple[str, Definition]]:
        """The source and the definition of every revision."""
        rows = self._queries.rows("SELECT source, definition FROM {deployments}")
        return [(source, Definition.from_json(text)) for source, text in rows]

    def add(self, source: str, deployment: Deployment) -> None:
        row = {
            "source": source,
            "revision": deployment.revision,
            "fingerprint": deployment.fingerprint,
            "definition": deployment.definition.to_json(),
            "deployed_at": self._queries.engine.now(),
        }
        self._queries.insert("deployments", row)

    def _read(self, query: str, **values: Parameter) -> dict[str, Deployment]:
        return {
            source: Deployment(revision, fingerprint, Definition.from_json(definition))
            for source, revision, fingerprint, definition in self._queries.rows(query, **values)
        }
