"""Standard SQL. A dialect overrides only what its engine does differently."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from dvflow.model.columns import TEXT, ColumnType
from dvflow.model.relation import Relation, Schema

Value = str | int | bool | datetime | None


@dataclass(frozen=True)
class Capabilities:
    streams: bool = False
    indexes: bool = False
    # Without advisory locks, each target has a one-row table that its writer updates.
    lock_tables: bool = False
    parallel_writers: bool = True
    stages: bool = False
    roles: bool = True
    dynamic_tables: bool = False
    transactional_ddl: bool = True
    transactions: bool = True
    vault: bool = True
    derived: bool = True  # rules, marts, dedup, arrays of keys and tables with other names
    masking_policies: bool = False
    databases: bool = False  # one connection reaches several
    late_projection: bool = False  # a view's columns are computed only for the rows that a join keeps


@dataclass(frozen=True)
class Dialect(ABC):
    """`functions` is the schema that holds dvflow's own SQL functions."""

    name: ClassVar[str]
    capabilities: ClassVar[Capabilities]
    type_names: ClassVar[Mapping[str, str]]
    clock: ClassVar[str]  # now, in UTC without a zone
    clock_runs_in_transaction: ClassVar[bool] = True
    row_counter: ClassVar[str] = "ROW_NUMBER() OVER ()"
    view_options: ClassVar[str] = ""
    table_options: ClassVar[str] = ""
    temporary_options: ClassVar[str] = ""
    hash_options: ClassVar[str] = ""  # of a column
    adding_column: ClassVar[str] = "ADD COLUMN IF NOT EXISTS"
    own_functions: ClassVar[tuple[str, ...]] = ()  # each has a template in sql/<dialect>/deploy/

    functions: Schema

    def fold(self, name: str) -> str:
        """The name as stored: what the engine makes of it unquoted, so that users' SQL needs no quotes."""
        return name

    def quote_exactly(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def quote(self, name: str) -> str:
        return self.quote_exactly(self.fold(name))

    def schema(self, schema: Schema) -> str:
        return ".".join(self.quote(part) for part in (schema.database, schema.name) if part)

    def relation(self, relation: Relation) -> str:
        return f"{self.schema(relation.schema)}.{self.quote(relation.name)}"

    def sibling(self, relation: Relation) -> str:
        """How a view refers to a relation in its own schema."""
        return self.relation(relation)

    def temporary(self, name: str) -> str:
        return name

    def create_schema(self, schema: Schema) -> str:
        return f"CREATE SCHEMA IF NOT EXISTS {self.schema(schema)}"

    def create_temporary(self, name: str) -> str:
        return f"CREATE OR REPLACE TEMPORARY TABLE {self.temporary(name)}"

    def grant(self, privileges: str, kind: str, relation: Relation, role: str) -> str:
        return f"GRANT {privileges} ON {self.relation(relation)} TO {self.role(role)}"

    def usage_grants(self, schemas: Sequence[Schema], warehouses: Sequence[str], role: str) -> list[str]:
        return [f"GRANT USAGE ON SCHEMA {self.schema(schema)} TO {self.role(role)}" for schema in schemas]

    def revoke_reading(self, table: Relation, role: str) -> str:
        return f"REVOKE SELECT ON {self.relation(table)} FROM {self.role(role)}"

    def role(self, name: str) -> str:
        return "PUBLIC" if name == "PUBLIC" else self.quote(name)

    def give(self, kind: str, relation: Relation, role: str) -> str:
        """Makes `role` the owner."""
        return f"ALTER {kind} {self.relation(relation)} OWNER TO {self.role(role)}"

    def inherit(self, role: str, heir: str) -> str:
        return f"GRANT {self.role(role)} TO {self.role(heir)}"

    def become(self, role: str) -> list[str]:
        return [f"SET ROLE {self.role(role)}"]

    def rename_table(self, table: Relation, to: Relation) -> str:
        return f"ALTER TABLE {self.relation(table)} RENAME TO {self.quote(to.name)}"

    def function(self, name: str) -> str:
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
        """NULL when text that is spelled like `type` is out of its range."""
        return f"TRY_CAST({text} AS {self.type(type)})"

    def trim(self, text: str) -> str:
        return f"TRIM({text}, ' ')"

    def trim_column(self, column: str) -> str:
        """As `trim`, for what is cheap to repeat."""
        return self.trim(column)

    def joined(self, texts: Sequence[str], *, drops_trailing: bool) -> str:
        """Texts that are never NULL, with || between them. No escaped text ends in a bar."""
        joined = " || '||' || ".join(texts) or "''"
        return f"RTRIM({joined}, '|')" if drops_trailing else joined

    def collapse_spaces(self, text: str) -> str:
        return self.replace_matches(text, " +", " ")

    def truth(self, value: bool) -> str:
        return self.literal(value)

    def boolean_text(self, value: str) -> str:
        return f"CASE WHEN {value} THEN 'true' WHEN NOT {value} THEN 'false' END"

    def bytewise(self, text: str) -> str:
        """An expression that sorts like the text's UTF-8 bytes."""
        return text

    def replace_matches(self, text: str, pattern: str, replacement: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(replacement)}, 'g')"

    def concatenated(self, text: str, order: str) -> str:
        """An aggregate: the texts end to end, in the bytewise order of `order`."""
        return f"STRING_AGG({text}, '' ORDER BY {self.bytewise(order)})"

    def newest(self, key: str, column: str, rows: str) -> str:
        """A query for each key of a satellite's `rows`, with the column of its row in force."""
        rank = f"ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY dv_applied_timestamp DESC, dv_load_timestamp DESC)"
        return f"SELECT * FROM (SELECT {key}, {column}, {rank} AS dv_rank FROM {rows}) ranked WHERE dv_rank = 1"

    def add_microseconds(self, timestamp: str, count: str) -> str:
        return f"({timestamp} + {count} * INTERVAL '1 microsecond')"

    def in_utc(self, instant: str) -> str:
        return f"({instant} AT TIME ZONE 'UTC')"

    def instant(self, utc: str) -> str:
        return f"({utc} AT TIME ZONE 'UTC')"

    def seconds_between(self, earlier: str, later: str) -> str:
        return f"EXTRACT(EPOCH FROM {later} - {earlier})"

    def from_zone(self, timestamp: str, zone: str) -> str:
        """A local time of `zone`, in UTC."""
        return timestamp if zone == "UTC" else self.in_utc(f"({timestamp} AT TIME ZONE {self.string(zone)})")

    def other_text(self, value: str, native_type: str) -> str:
        """The text of a value whose type the manifest does not have."""
        return self.cast(value, TEXT)

    def decimal_text(self, value: str, type: ColumnType) -> str:
        return self.cast(value, TEXT)

    def readable_text(self, value: str, type: ColumnType) -> str:
        """Text that a person can read, and that parses back to the value."""
        if type.name == "timestamp":
            return self.timestamp_text(value)
        if type.name == "date":
            return self.date_text(value)
        return self.decimal_text(value, type) if type.name == "decimal" else self.cast(value, TEXT)

    def usual_timestamp_text(self, value: str) -> str:
        """What a cast to text gives under the engine's default settings."""
        return f"RTRIM(RTRIM({self.timestamp_text(value)}, '0'), '.')"

    def to_hex(self, binary: str) -> str:
        return f"LOWER(HEX({binary}))"

    def from_hex(self, text: str) -> str:
        return f"UNHEX({text})"

    def binary(self, hex_digits: str) -> str:
        return self.from_hex(f"'{hex_digits}'")

    def unhashable_key(self, text: str, *, is_composed: bool) -> str | None:
        """A condition that holds when `upper_key` cannot give Unicode 14's answer; None if it always can."""
        return None

    def composed(self, text: str) -> str:
        """In Unicode's normal form C."""
        return f"NORMALIZE({text}, NFC)"

    def upper_key(self, text: str) -> str:
        return f"{self.function('upper_key')}({text})"

    def json_value(self, text: str) -> str:
        return f"CAST({text} AS {self.type_names['json']})"

    @abstractmethod
    def matches(self, text: str, pattern: str) -> str:
        """The whole text matches the regular expression."""

    @abstractmethod
    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        """A lateral table of the texts in a JSON array, in delimited text or in columns, and the SQL for one of them.

        It has at least one row, whatever the input.
        """

    @abstractmethod
    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        """A query for one row that changes when the table's rows do."""

    def json_field(self, text: str, key: str) -> str:
        return self.json_text(self.json_value(text), (key,))

    @abstractmethod
    def json_text(self, value: str, path: Sequence[str]) -> str:
        """The text of a member of a JSON value: a string without its quotes, and NULL for null."""

    @abstractmethod
    def json_member(self, value: str, path: Sequence[str]) -> str:
        """A member of a JSON value, as JSON text."""

    @abstractmethod
    def is_json(self, text: str) -> str: ...

    @abstractmethod
    def json_object(self, texts: Mapping[str, str]) -> str:
        """The text of a JSON object with these keys and text expressions."""

    @abstractmethod
    def date_text(self, value: str) -> str: ...

    @abstractmethod
    def timestamp_text(self, value: str) -> str:
        """`2024-03-01 08:00:00.000000`."""

    @abstractmethod
    def digest(self, text: str, algorithm: str) -> str:
        """The binary digest of the text's UTF-8 bytes."""
