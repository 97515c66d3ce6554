"""The base dialect, which writes standard SQL. An engine's dialect overrides only what that engine does differently."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from dvflow.model.catalogue import ITSELF, Comments
from dvflow.model.columns import TEXT, ColumnType
from dvflow.model.relation import Relation, Schema
from dvflow.sqlgen.capabilities import Capabilities

Value = str | int | bool | datetime | None


@dataclass(frozen=True)
class Dialect(ABC):
    """How one engine spells SQL. A dialect only builds text, and needs no connection.

    A subclass sets the four class attributes that have no default and implements the abstract methods. Arguments such
    as `text`, `value` and `timestamp` are SQL expressions, except in `string` and `literal`, which make such
    expressions. Names, patterns, separators, JSON keys and zones are plain text, which the method quotes.

    Attributes:
        name: The engine's name in `--dialect`, and the folder under `sql/` that holds its own templates.
        capabilities: What the engine can do.
        type_names: The engine's type for each of dvflow's. It may use `{precision}` and `{scale}`.
        clock: An expression for the current time in UTC, without a zone.
        clock_runs_in_transaction: False if `clock` stands still from the start of a transaction.
        keeps_json_digits: False if `json_text` may give a number as the float that is nearest to it.
        row_counter: An expression that numbers a query's rows from 1, in any order.
        view_options: What follows the name in CREATE VIEW.
        table_options: What follows the columns in CREATE TABLE.
        temporary_options: What follows the columns of a temporary table.
        hash_options: What follows the definition of a hash column.
        adding_column: The words with which ALTER TABLE adds a column.
        own_functions: The SQL functions that dvflow creates. Each has a template in `sql/<name>/deploy/`.
        functions: The schema that holds those functions.
        drafts: During a rebuild, the relation that stands in for each one that is being made anew.
    """

    name: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    type_names: ClassVar[Mapping[str, str]]
    clock: ClassVar[str]
    clock_runs_in_transaction: ClassVar[bool] = True
    keeps_json_digits: ClassVar[bool] = False
    row_counter: ClassVar[str] = "ROW_NUMBER() OVER ()"
    view_options: ClassVar[str] = ""
    table_options: ClassVar[str] = ""
    temporary_options: ClassVar[str] = ""
    hash_options: ClassVar[str] = ""
    adding_column: ClassVar[str] = "ADD COLUMN IF NOT EXISTS"
    own_functions: ClassVar[tuple[str, ...]] = ()

    functions: Schema
    drafts: Mapping[Relation, Relation] = field(default_factory=dict, hash=False)

    def fold(self, name: str) -> str:
        """The name as the engine would store it if it were unquoted, so that users' SQL needs no quotes."""
        return name

    def quote_exactly(self, name: str) -> str:
        """Quotes a name without folding it, as for a column that someone else created."""
        return '"' + name.replace('"', '""') + '"'

    def quote(self, name: str) -> str:
        return self.quote_exactly(self.fold(name))

    def schema(self, schema: Schema) -> str:
        return ".".join(self.quote(part) for part in (schema.database, schema.name) if part)

    def located(self, relation: Relation) -> Relation:
        return self.drafts.get(relation, relation) if self.drafts else relation

    def relation(self, relation: Relation) -> str:
        relation = self.located(relation)
        return f"{self.schema(relation.schema)}.{self.quote(relation.name)}"

    def sibling(self, relation: Relation) -> str:
        """How a view refers to a relation in its own schema."""
        return self.relation(relation)

    def temporary(self, name: str) -> str:
        """How a statement refers to the temporary table `name`."""
        return name

    def create_schema(self, schema: Schema) -> str:
        return f"CREATE SCHEMA IF NOT EXISTS {self.schema(schema)}"

    def create_temporary(self, name: str) -> str:
        """The start of the statement that creates or replaces a temporary table, up to its columns."""
        return f"CREATE OR REPLACE TEMPORARY TABLE {self.temporary(name)}"

    def grant(self, privileges: str, kind: str, relation: Relation, role: str) -> str:
        """The statement that grants privileges on a relation. `kind` is its type in SQL, such as TABLE or VIEW."""
        return f"GRANT {privileges} ON {self.relation(relation)} TO {self.role(role)}"

    def database_checks(self, schemas: Sequence[Schema]) -> list[str]:
        """What a script starts with, so that it fails on a connection that cannot reach the schemas' databases."""
        return []

    def usage_grants(self, schemas: Sequence[Schema], warehouses: Sequence[str], role: str) -> list[str]:
        return [f"GRANT USAGE ON SCHEMA {self.schema(schema)} TO {self.role(role)}" for schema in schemas]

    def revoke_reading(self, table: Relation, role: str, kind: str = "TABLE") -> str:
        return f"REVOKE SELECT ON {self.relation(table)} FROM {self.role(role)}"

    def role(self, name: str) -> str:
        return "PUBLIC" if name == "PUBLIC" else self.quote(name)

    def give(self, kind: str, relation: Relation, role: str) -> str:
        """The statement that makes `role` the owner of a relation."""
        return f"ALTER {kind} {self.relation(relation)} OWNER TO {self.role(role)}"

    def inherit(self, role: str, heir: str) -> str:
        """The statement that gives the role `heir` every privilege of `role`."""
        return f"GRANT {self.role(role)} TO {self.role(heir)}"

    def become(self, role: str) -> list[str]:
        """The statements after which a connection acts as `role`."""
        return [f"SET ROLE {self.role(role)}"]

    def rename_table(self, table: Relation, to: Relation) -> str:
        return f"ALTER TABLE {self.relation(table)} RENAME TO {self.quote(to.name)}"

    def comments(self, kind: str, relation: Relation, comments: Comments) -> list[str]:
        """The statements that set comments, by the columns' stored names. An empty text removes a comment."""
        statements, name = [], self.relation(relation)
        for column, text in comments.items():
            subject = f"{kind} {name}" if column == ITSELF else f"COLUMN {name}.{self.quote_exactly(column)}"
            statements.append(f"COMMENT ON {subject} IS {self.literal(text or None)}")
        return statements

    def restated_view(self, view: Relation, comments: Comments, query: str) -> str | None:
        """For an engine that takes the comments of a view's columns only with its query. It needs all, in order."""
        return None

    def function(self, name: str) -> str:
        """The qualified name of one of dvflow's `own_functions`."""
        return self.relation(self.functions.relation(name))

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def literal(self, value: Value) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, int):
            return str(value).upper()
        if isinstance(value, datetime):
            return f"CAST('{value.isoformat(' ', 'microseconds')}' AS {self.type_names['timestamp']})"
        # No engine stores a NUL or a lone surrogate, which a file's name or header can hold.
        return self.string(value.replace("\0", "\\x00").encode(errors="backslashreplace").decode())

    def type(self, type: ColumnType) -> str:
        return self.type_names[type.name].format(precision=type.precision, scale=type.scale)

    def cast(self, value: str, type: ColumnType) -> str:
        return f"CAST({value} AS {self.type(type)})"

    def try_cast(self, text: str, type: ColumnType) -> str:
        """Casts text that is spelled like `type`, and gives NULL if the value is out of the type's range."""
        return f"TRY_CAST({text} AS {self.type(type)})"

    def trim(self, text: str) -> str:
        """Removes spaces, and no other character, from both ends."""
        return f"TRIM({text}, ' ')"

    def trim_column(self, column: str) -> str:
        """Trims an expression that is cheap to evaluate, so that a dialect may repeat it."""
        return self.trim(column)

    def is_filled(self, column: str) -> str:
        """Whether a text has anything but spaces. It is NULL for NULL."""
        return f"{self.trim_column(column)} <> ''"

    def joined(self, texts: Sequence[str], *, drops_trailing: bool) -> str:
        """Joins texts that are never NULL, with || between them.

        `drops_trailing` removes the separators that empty texts leave at the end. No escaped text ends in a bar.
        """
        joined = " || '||' || ".join(texts) or "''"
        return f"RTRIM({joined}, '|')" if drops_trailing else joined

    def collapse_spaces(self, text: str) -> str:
        return self.replace_matches(text, " +", " ")

    def truth(self, value: bool) -> str:
        """A boolean constant that can be selected or stored."""
        return self.literal(value)

    def boolean_text(self, value: str) -> str:
        return f"CASE WHEN {value} THEN 'true' WHEN NOT {value} THEN 'false' END"

    def bytewise(self, text: str) -> str:
        """An expression that sorts like the text's UTF-8 bytes."""
        return text

    def replace_matches(self, text: str, pattern: str, replacement: str) -> str:
        """Replaces every match of a regular expression. In `replacement`, a backslash and a digit name a group."""
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(replacement)}, 'g')"

    def concatenated(self, text: str, order: str) -> str:
        """An aggregate that puts the texts end to end, in the bytewise order of `order`."""
        return f"STRING_AGG({text}, '' ORDER BY {self.bytewise(order)})"

    def over_window(self, aggregate: str, value: str, window: str) -> str:
        """An aggregate such as SUM over a window, with the digits that it would have over a group."""
        return f"{aggregate}({value}) OVER ({window})"

    def newest(self, key: str, column: str, rows: str) -> str:
        """A query for each key in a satellite's `rows`, with `column` from that key's newest row."""
        rank = f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY dv_applied_timestamp DESC, dv_load_timestamp DESC)"
        return f"SELECT * FROM (SELECT {key}, {column}, {rank} AS dv_rank FROM {rows}) ranked WHERE dv_rank = 1"

    def among(self, value: str, query: str) -> str:
        """A condition that holds when the query, which has few rows, yields the value. An index can serve it."""
        return f"{value} IN ({query})"

    def text_code(self, text: str) -> str:
        """A value that is equal for equal texts, and that fits an index entry however long the text is."""
        return text

    def for_indexes(self) -> Dialect:
        """A dialect whose expressions give the same values, and are allowed in an index."""
        return self

    def add_microseconds(self, timestamp: str, count: str) -> str:
        return f"({timestamp} + {count} * INTERVAL '1 microsecond')"

    def in_utc(self, instant: str) -> str:
        """Converts a timestamp with a zone to one in UTC without a zone."""
        return f"({instant} AT TIME ZONE 'UTC')"

    def instant(self, utc: str) -> str:
        """Converts a timestamp in UTC without a zone to one with a zone."""
        return f"({utc} AT TIME ZONE 'UTC')"

    def seconds_between(self, earlier: str, later: str) -> str:
        return f"EXTRACT(EPOCH FROM {later} - {earlier})"

    def microseconds_between(self, earlier: str, later: str) -> str:
        return f"({self.seconds_between(earlier, later)} * 1000000)"

    def from_zone(self, timestamp: str, zone: str) -> str:
        """Converts a local time of `zone` to UTC."""
        return timestamp if zone == "UTC" else self.in_utc(f"({timestamp} AT TIME ZONE {self.string(zone)})")

    def to_zone(self, utc: str, zone: str) -> str:
        """Converts a time in UTC to the local time of `zone`."""
        return utc if zone == "UTC" else f"({self.instant(utc)} AT TIME ZONE {self.string(zone)})"

    def other_text(self, value: str, native_type: str) -> str:
        """The text of a value whose type the manifest does not have."""
        return self.cast(value, TEXT)

    def without_collation(self, text: str) -> str:
        """The text of a column that `is_collated`, in a form that can be joined to any other and matched."""
        return text

    def decimal_text(self, value: str, type: ColumnType) -> str:
        return self.cast(value, TEXT)

    def readable_text(self, value: str, type: ColumnType) -> str:
        """Text that a person can read, and that parses back to the value."""
        if type.name == "timestamp":
            return self.timestamp_text(value)
        if type.name == "date":
            return self.date_text(value)
        if type.name == "decimal":
            return self.decimal_text(value, type)
        return self.cast(value, TEXT)

    def usual_timestamp_text(self, value: str) -> str:
        """What a cast to text gives under the engine's default settings."""
        return f"RTRIM(RTRIM({self.timestamp_text(value)}, '0'), '.')"

    def to_hex(self, binary: str) -> str:
        return f"LOWER(HEX({binary}))"

    def from_hex(self, text: str) -> str:
        return f"UNHEX({text})"

    def binary(self, hex_digits: str) -> str:
        """The binary constant that has these hex digits."""
        return self.from_hex(f"'{hex_digits}'")

    def unhashable_key(self, text: str, *, is_composed: bool) -> str | None:
        """A condition that holds when this engine may normalise the key differently from Unicode 14.

        It is None if the engine never does. `is_composed` says that the key also passes through `composed`.
        """
        return None

    def composed(self, text: str) -> str:
        """Puts the text in Unicode's normal form C."""
        return f"NORMALIZE({text}, NFC)"

    def upper_key(self, text: str) -> str:
        """Upper-cases a key as Unicode 14 does, so that it has the same hash on every engine."""
        return f"{self.function('upper_key')}({text})"

    def json_value(self, text: str) -> str:
        """Parses JSON text into the value that `json_text` and `json_member` read."""
        return f"CAST({text} AS {self.type_names['json']})"

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """A condition that holds when the whole text matches the regular expression."""

    @abstractmethod
    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        """A lateral table with a row for each element of an array, and the expression for that element's text.

        `kind` is "json" or "delimited" if `texts` has one text to split, and otherwise each of `texts` is an element.
        The table has at least one row, whatever the input.
        """

    @abstractmethod
    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        """A query for one row that changes when the table's rows do."""

    def hash_input(self, value: str, type: ColumnType | None, native_type: str = "") -> str:
        """The arguments that stand for a column in the engine's own hash of a row, so that any change of it counts."""
        return value

    def row_checksum(self, texts: Mapping[str, str]) -> str | None:
        """A cheap 64-bit hash of named texts, to which a NULL adds nothing. None without one that upgrades keep."""
        return None

    def json_field(self, text: str, key: str) -> str:
        """The text of one top-level member of JSON text."""
        return self.json_text(self.json_value(text), (key,))

    @abstractmethod
    def json_text(self, value: str, path: Sequence[str]) -> str:
        """The text of a member of a JSON value: a string without its quotes, and NULL for null."""

    @abstractmethod
    def json_member(self, value: str, path: Sequence[str]) -> str:
        """A member of a JSON value, as JSON text."""

    @abstractmethod
    def is_json(self, text: str) -> str:
        """A condition that holds when the engine can parse the text as JSON."""

    @abstractmethod
    def json_object(self, texts: Mapping[str, str]) -> str:
        """The text of a JSON object with these keys and text expressions."""

    @abstractmethod
    def date_text(self, value: str) -> str:
        """A date as text, in the form `2024-03-01`."""

    @abstractmethod
    def timestamp_text(self, value: str) -> str:
        """A timestamp as text, in the form `2024-03-01 08:00:00.000000`."""

    @abstractmethod
    def digest(self, text: str, algorithm: str) -> str:
        """The binary digest of the text's UTF-8 bytes. `algorithm` is "md5", "sha1" or "sha256"."""
