"""The SQL files of rules and marts, and the tables that they may read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from dvflow.errors import did_you_mean
from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Mistake, Place, Report, quote
from dvflow.manifest.resolve.marts import mart_name, mart_specs
from dvflow.manifest.resolve.settings import default_database, parse_relation
from dvflow.manifest.sections.business import BusinessHubSpec, BusinessLinkSpec, RuleSpec
from dvflow.manifest.text import manifest_text
from dvflow.model import names
from dvflow.model.business import Rule
from dvflow.model.relation import Relation, Schema
from dvflow.model.vault import Vault

if TYPE_CHECKING:
    from dvflow.manifest.rule_sql import QuerySql, TableName

Sql = TypeVar("Sql", bound="QuerySql")


class _Readable(NamedTuple):
    """A table or view that a query may read. Its rows come from a `table` of dvflow's, a `rule`, or neither.

    With `only_for`, only a "rule" or only a "mart" may read it.
    """

    relation: Relation
    table: Relation | None = None
    rule: str | None = None
    only_for: str | None = None


def rule_specs(manifest: Manifest) -> list[RuleSpec]:
    """Hubs come first and satellites last, so that each rule's parents are known by its turn."""
    return [
        *(spec for file in manifest.files for spec in file.business_hubs),
        *(spec for file in manifest.files for spec in file.business_links),
        *(spec for file in manifest.files for spec in file.business_satellites),
    ]


class Queries:
    """Reads queries against a vault that already has its raw vault and activity streams.

    Attributes:
        reserved: The names, in lower case, of all that a query may read but the SQL marts.
        lines: By the place that names a file and one of that file's inputs, the `file:line` that first reads it.
    """

    def __init__(self, manifest: Manifest, vault: Vault, report: Report) -> None:
        self._manifest = manifest
        self._report = report
        self._readable = {entry.relation.name.casefold(): entry for entry in _readable(manifest, vault)}
        self.reserved = set(self._readable)
        self.lines: dict[tuple[Place, Relation], str] = {}
        for spec in (spec for file in manifest.files for spec in file.marts):
            mart = vault.settings.schemas.marts.relation(spec.name)
            self._readable.setdefault(spec.name.casefold(), _Readable(mart, mart))

    def outside(self, name: str) -> Relation:
        return parse_relation(name, default_database(self._manifest))

    def read(self, kind: type[Sql], file: str, place: Place) -> Sql | None:
        """Parse the file that the manifest names at `place`, or report why that fails and return None."""
        self._manifest.note_time_of(place.directory / file)
        try:
            content = (place.directory / file).read_bytes()
            self._manifest.keep(Path(place.file).parent / file, content)
            text = manifest_text(content, Place(file, place.directory), self._report)
            return None if text is None else kind(text)
        except OSError as error:
            message = f"The {kind.noun} {quote(file)} cannot be read: {error.strerror}"
            self._report.add(place, message, "Check its path.")
        except Mistake as mistake:
            self._report.add(place, f"{mistake.message} (in {quote(file)})", mistake.suggestion)
        return None

    def resolve(
        self, sql: QuerySql, file: str, place: Place, reads: Sequence[str]
    ) -> tuple[Rule, Mapping[TableName, Relation | None]]:
        """Return the query, and what each name in it stands for. An unknown one is reported, and stands for None."""
        known = {name: entry for name, entry in self._readable.items() if entry.only_for in (None, sql.noun)}
        relations: dict[TableName, Relation | None] = {}
        found: list[_Readable] = []
        for table in sql.tables:
            line = f"{file}:{sql.line_of(table)}"
            entry = self._find(table, known, reads, sql.noun)
            relations[table] = entry.relation if entry else None
            if entry:
                found.append(entry)
                self.lines.setdefault((place, entry.table or entry.relation), line)
            else:
                self._report_unknown(table, known, f"The {sql.noun} reads", place, line)
        found = list(dict.fromkeys(found))
        resolved = [table for table in sql.tables if relations[table]]
        query = Rule(
            sql.parts(relations.get),
            own_aliases=tuple(number for number, table in enumerate(resolved) if table.is_own_alias),
            inputs=tuple(dict.fromkeys(entry.table for entry in found if entry.table)),
            rules=tuple(entry.rule for entry in found if entry.rule),
            outside=tuple(entry.relation for entry in found if not (entry.table or entry.rule)),
            spelled_schemas=tuple(Schema(name.parts[-2], name.parts[-3]) for name in sql.tables if len(name.parts) > 2),
        )
        return query, relations

    def _find(
        self, table: TableName, known: Mapping[str, _Readable], reads: Sequence[str], noun: str
    ) -> _Readable | None:
        spelled, entry = ".".join(table.parts).casefold(), known.get(table.parts[-1].casefold())
        for allowed in reads:
            if f".{allowed.casefold()}".endswith(f".{spelled}"):
                is_in_vault = entry and str(entry.relation).casefold() == str(self.outside(allowed)).casefold()
                # A rule's stored fingerprint has all that it lists as outside.
                return entry if is_in_vault and noun == "mart" else _Readable(self.outside(allowed))
        if entry is None or len(table.parts) == 1:
            return entry
        # A query may use the default name of a schema that the manifest has renamed.
        schemas = (entry.relation.schema.name.casefold(), "vault", "staging", "marts")
        if table.parts[-2].casefold() not in schemas:
            return None
        is_listed = noun == "rule" and entry.relation in map(self.outside, reads)
        return _Readable(entry.relation) if is_listed else entry

    def _report_unknown(
        self, table: TableName, known: Mapping[str, _Readable], start: str, place: Place, line: str
    ) -> None:
        spelled, name = quote(".".join(table.parts)), table.parts[-1].casefold()
        if name in known:
            message = f"{start} the unknown table {spelled}"
            remedy = f"Did you mean '{known[name].relation}'? List a table outside the vault under 'reads'."
        elif f"vh_{name}" in known:
            message, remedy = f"{start} {spelled}, with its ghost and superseded rows", f"Read vh_{name}."
        elif name in self._readable:
            message, remedy = f"{start} {spelled}, which is a rule's own view", "Read the table that the rule fills."
        else:
            message = f"{start} the unknown table {spelled}"
            remedy = f"{did_you_mean(name, known)} List a table outside the vault under 'reads'."
        self._report.add(place, f"{message} (at {line})", remedy)


def _readable(manifest: Manifest, vault: Vault) -> Iterator[_Readable]:
    """Yield all that a query may read without listing it under `reads`, but for the SQL marts."""
    schemas, specs = vault.settings.schemas, rule_specs(manifest)
    parents = [hub.table for hub in vault.hubs] + [link.table for link in vault.links]
    satellites = [satellite.table for model in vault.all_models for satellite in model.satellites]
    for spec in specs:
        if isinstance(spec, BusinessHubSpec):
            parents.append(f"hub_{spec.name}")
        elif isinstance(spec, BusinessLinkSpec):
            parents.append(f"lnk_{spec.name}")
        else:
            satellites.append(f"sat_bv_{spec.name}")
    marts = [mart.relation for mart in vault.marts]
    marts += [schemas.marts.relation(mart_name(mart_spec)) for mart_spec in mart_specs(manifest)]

    for table in map(schemas.vault.relation, parents):
        yield _Readable(table, table)
    for table in map(schemas.vault.relation, satellites):
        yield _Readable(table, table, only_for="mart")  # a PIT points at these rows
        yield _Readable(names.history_view(table), table)
        yield _Readable(names.current_view(table), table)
    for spec in specs:
        yield _Readable(schemas.staging.relation(f"bv_{spec.name}"), rule=f"bv_{spec.name}", only_for="rule")
    for table in marts:
        yield _Readable(table, table)
    for entry in vault.dedups:
        yield _Readable(entry.view)
