"""A source's columns, and the lists that name them."""

from __future__ import annotations

from dataclasses import replace

from dvflow.manifest.conditions import read_row_sql
from dvflow.manifest.report import Mistake, Place, Report, quote
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.sections.business import RuleAttributeSpec
from dvflow.manifest.sections.sources import ColumnSpec, SourceSpec
from dvflow.manifest.spec import Spec
from dvflow.manifest.values import parse_type
from dvflow.model.columns import Column, ColumnType, RowSql, header_spelling

# Stands in for a type that was reported as wrong. Every use of a column accepts a timestamp.
UNKNOWN_TYPE = ColumnType("timestamp", precision=-1)
# The types in which an obfuscated value can be stored. Every other protected value is text.
_OBFUSCATED_TYPES = {"year": ("text", "integer", "date"), "month": ("text", "date")}


class Columns(Registry[Column]):
    """The columns that one source declares."""

    def __init__(self, spec: SourceSpec, report: Report) -> None:
        super().__init__("column", report, spec.has_mistake_in("columns"), f" in source {quote(spec.name)}")
        if spec.lacks("columns"):
            report.add(spec.at("columns"), "'columns' is empty", "Declare each column, like id: text.")
            self.is_partial = True
        self._headers: dict[str, tuple[str, str]] = {}  # by spelling: the first such header, and its column
        for name, details in spec.columns.items():
            self.admit(name, _column(name, details), spec.at("columns", name))
            self._claim_name(name, details, spec.at("columns", name))
            if isinstance(details, ColumnSpec):
                self._check_protection(details)
                for position, alias in enumerate(details.aliases):
                    self._claim_header(alias, name, details.at("aliases", position))
        self._check_whole_record(spec)
        for name, details in spec.columns.items():
            if isinstance(details, ColumnSpec) and details.expression:
                self._add_expression(name, details, spec)

    def row_sql(self, spec: Spec, key: str) -> RowSql | None:
        """Return the SQL over one row that a spec has under `key`, or None if it has none or has a mistake."""
        text = getattr(spec, key)
        if not text or self.is_partial or spec.has_mistake_in(key):
            return None
        try:
            sql = read_row_sql(text, list(self), key)
        except Mistake as mistake:
            self._report.add(spec.at(key), mistake.message, mistake.suggestion)
            return None
        for column in self.values():
            if column.name in sql.reads and (column.protection == "token" or column.unchanged_marker):
                instead = "a token" if column.protection else "its unchanged_marker"
                message = f"'{key}' reads {quote(column.name)}, and would see {instead} in place of its value"
                self._report.add(spec.at(key), message, "Use another column.")
        return sql

    def listed(self, spec: Spec, key: str) -> tuple[Column, ...]:
        """Return the columns that a spec lists under `key`. Report and leave out unknown and repeated names."""
        columns: dict[str, Column] = {}
        for position, name in enumerate(getattr(spec, key)):
            if name in columns:
                self._report.add(spec.at(key, position), f"{quote(name)} is in '{key}' twice", "Remove one.")
            elif column := self.get(name) or self.find(name, spec.at(key, position)):
                columns[name] = column
        return tuple(columns.values())

    def keys(self, spec: Spec, key: str) -> tuple[Column, ...]:
        """Return the columns that a spec lists under `key`, and also report any that cannot be part of a key."""
        columns = self.listed(spec, key)
        for column in columns:
            if column.type.name in ("json", "float"):
                message = f"The {column.type} column {quote(column.name)} cannot be part of a key"
                self._report.add(spec.at(key), message, "Declare it as text, integer or decimal, or use another.")
            elif column.pii:
                message = f"The pii column {quote(column.name)} cannot be part of a key, which every reader sees"
                self._report.add(spec.at(key), message, "Set 'tokenise: true' on it, or use another column.")
        return columns

    def _add_expression(self, name: str, spec: ColumnSpec, source: SourceSpec) -> None:
        column, sql = self.get(name), self.row_sql(spec, "expression")
        if column is None or sql is None:
            return
        self.replace(name, replace(column, expression=sql))
        for other in self:
            if other != name and other.casefold() == name.casefold():
                self._report.add(spec.at(), f"{quote(name)} and {quote(other)} differ only in case", "Rename one.")
        for key in ("path", "aliases", "tokenise", "obfuscate"):
            if getattr(spec, key):
                self._report.add(spec.at(key), f"A column with an 'expression' cannot have '{key}'", "Remove one.")
        if column.type.name == "json":
            self._report.add(spec.at("type"), "An expression cannot make json", "Use 'path', or the type text.")
        for read in (other for other in self.values() if other.name in sql.reads):
            details = source.columns.get(read.name)
            if read.name == name:
                message = f"The expression of {quote(name)} reads that column itself"
                remedy = f"Declare the delivered column under another name, with aliases: [{name}], and read that."
            elif isinstance(details, ColumnSpec) and details.expression and not read.expression:
                message = f"The expression reads {quote(read.name)}, which is computed only after it"
                remedy = "Declare that column first."
            elif read.pii and not column.pii:
                message = f"{quote(name)} is computed from the pii column {quote(read.name)}"
                remedy = "Set 'pii: true' on it too."
            else:
                continue
            self._report.add(spec.at("expression"), message, remedy)

    def _claim_name(self, name: str, details: str | ColumnSpec, place: Place) -> None:
        """A computed column matches no header, so that a delivered one can have its name as an alias."""
        if not (isinstance(details, ColumnSpec) and details.expression):
            self._claim_header(name, name, place)

    def _check_protection(self, spec: ColumnSpec) -> None:
        is_protected = spec.tokenise or spec.obfuscate
        allowed_types = _OBFUSCATED_TYPES.get(spec.obfuscate or "", ("text",))
        if spec.path and (is_protected or spec.pii):
            self._report.add(spec.at("path"), "The json column would still hold this value", "Deliver it as a column.")
        elif spec.tokenise and spec.obfuscate:
            self._report.add(spec.at("obfuscate"), "A column cannot be both tokenised and obfuscated", "Choose one.")
        elif is_protected and spec.type not in allowed_types and not spec.has_mistake_in("type", "obfuscate"):
            remedy = f"Declare the type of what is stored: {' or '.join(allowed_types)}."
            self._report.add(spec.at("type"), f"A protected value is not stored as {spec.type}", remedy)

    def _check_whole_record(self, source: SourceSpec) -> None:
        """Report a column that holds the whole JSON record, if that would expose a protected or personal value."""
        specs = {name: spec for name, spec in source.columns.items() if isinstance(spec, ColumnSpec)}
        for whole in specs.values():
            if "$" not in whole.aliases:
                continue
            for name, spec in specs.items():
                if spec is not whole and (spec.tokenise or spec.obfuscate or (spec.pii and not whole.pii)):
                    remedy = "Declare the fields that you need" + (", or set 'pii: true' here." if spec.pii else ".")
                    self._report.add(whole.at("aliases"), f"The whole record would still hold {quote(name)}", remedy)

    def _claim_header(self, header: str, column: str, place: Place) -> None:
        first_header, first_column = self._headers.setdefault(header_spelling(header), (header, column))
        if first_column != column:
            alias_of = "" if first_header == first_column else f", an alias of {quote(first_column)}"
            self._report.add(
                place,
                f"The header {quote(header)} clashes with {quote(first_header)}{alias_of}",
                "Headers are matched without case and spacing. Rename or remove one of them.",
            )


def rule_attribute(name: str, details: str | RuleAttributeSpec) -> Column:
    if isinstance(details, str):
        return Column(name, _type(details))
    return Column(name, _type(details.type), description=details.description)


def _column(name: str, details: str | ColumnSpec) -> Column:
    if isinstance(details, str):
        return Column(name, _type(details))
    protection = "token" if details.tokenise else details.obfuscate
    return Column(
        name=name,
        type=_type(details.type),
        aliases=details.aliases,
        optional=details.optional or bool(details.path or details.expression),
        deprecated=details.deprecated,
        pii=details.pii and not protection,  # what is stored of a protected column is no longer personal
        protection=protection,
        path=tuple(details.path.split(".")) if details.path else (),
        unchanged_marker=details.unchanged_marker,
        description=details.description,
    )


def _type(text: str) -> ColumnType:
    try:
        return parse_type(text)
    except Mistake:
        return UNKNOWN_TYPE
