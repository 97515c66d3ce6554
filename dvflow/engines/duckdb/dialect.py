"""The SQL of DuckDB, where one file is the database, with one writer and no roles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from dvflow.model.columns import ColumnType
from dvflow.model.relation import Relation, Schema
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect


class DuckDBDialect(Dialect):
    name = "duckdb"
    capabilities = Capabilities(parallel_writers=False, roles=False, row_marks=True)
    clock = "MAKE_TIMESTAMP(EPOCH_US(CURRENT_TIMESTAMP))"
    clock_runs_in_transaction = False
    # Trying to compress a digest takes as long as computing it, and saves next to nothing.
    hash_options = " USING COMPRESSION uncompressed"
    own_functions = ("upper_key",)
    type_names: ClassVar[Mapping[str, str]] = {
        "text": "VARCHAR",
        "integer": "BIGINT",
        "decimal": "DECIMAL({precision},{scale})",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
        "json": "JSON",
        "hash": "BLOB",
    }

    def schema(self, schema: Schema) -> str:
        # The file is the database, whatever the manifest calls it on other engines.
        return self.quote(schema.name)

    def sibling(self, relation: Relation) -> str:
        # In a file called vault.duckdb, "vault"."x" is ambiguous to whoever opens it.
        return self.relation(relation) if self.drafts else self.quote(relation.name)

    def trim_column(self, column: str) -> str:
        # TRIM decodes every character, and most text has nothing to trim.
        # With one branch for both ends, the search for common subexpressions is quadratic in the number of columns.
        trimmed = f"WHEN PREFIX({column}, ' ') THEN {self.trim(column)}"
        return f"CASE {trimmed} WHEN SUFFIX({column}, ' ') THEN RTRIM({column}, ' ') ELSE {column} END"

    def joined(self, texts: Sequence[str], *, drops_trailing: bool) -> str:
        joined = f"CONCAT_WS('||', {', '.join(texts)})" if texts else "''"
        if drops_trailing and texts:
            return f"CASE WHEN {texts[-1]} = '' THEN RTRIM({joined}, '|') ELSE {joined} END"
        return joined

    def bytewise(self, text: str) -> str:
        return f"ENCODE({text})"

    def decimal_text(self, value: str, type: ColumnType) -> str:
        text = super().decimal_text(value, type)
        # A type with no whole digits is printed without the zero before its point.
        return f"REPLACE({text}, '.', '0.')" if type.precision == type.scale else text

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_FULL_MATCH({text}, {self.string(pattern)})"

    def other_text(self, value: str, native_type: str) -> str:
        is_nested = native_type.startswith(("STRUCT", "MAP")) or native_type.endswith("]")
        return super().other_text(f"TO_JSON({value})" if is_nested else value, native_type)

    def newest(self, key: str, column: str, rows: str) -> str:
        # One number orders by both times, and is faster to compare than a pair.
        order = f"CAST(EPOCH_US(dv_applied_timestamp) AS HUGEINT) * {2**62} + EPOCH_US(dv_load_timestamp)"
        return f"SELECT {key}, ARG_MAX({column}, {order}) AS {column} FROM {rows} GROUP BY {key}"

    def add_microseconds(self, timestamp: str, count: str) -> str:
        return f"({timestamp} + TO_MICROSECONDS({count}))"

    def composed(self, text: str) -> str:
        return f"NFC_NORMALIZE({text})"

    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        if kind == "json":
            array = f"JSON_EXTRACT_STRING({texts[0]}, '$[*]')"
        elif kind == "delimited":
            array = f"STRING_SPLIT({texts[0]}, {self.string(separator)})"
        else:
            array = f"[{', '.join(texts)}]"
        return f"UNNEST(LIST_APPEND({array}, NULL)) AS e (element)", "e.element"

    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        return f"SELECT COUNT(*), SUM(HASH({', '.join(columns)})) FROM {table} dv_row"

    def hash_input(self, value: str, type: ColumnType | None, native_type: str = "") -> str:
        # HASH follows collations, and takes an empty list for NULL, a month for 30 days, and in 128 bits -1 for 0.
        if type is None or type.name == "text":
            return f"ENCODE(CAST({value} AS VARCHAR))"
        return f"{value}, {value} < 0" if type.name == "decimal" and type.precision > 18 else value

    def json_text(self, value: str, path: Sequence[str]) -> str:
        return f"JSON_EXTRACT_STRING({value}, {self._pointer(path)})"

    def json_member(self, value: str, path: Sequence[str]) -> str:
        return f"CAST(JSON_EXTRACT({value}, {self._pointer(path)}) AS VARCHAR)"

    def _pointer(self, path: Sequence[str]) -> str:
        return self.literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))

    def is_json(self, text: str) -> str:
        return f"JSON_VALID({text})"

    def json_object(self, texts: Mapping[str, str]) -> str:
        pairs = ", ".join(f"{self.literal(key)}, {text}" for key, text in texts.items())
        return f"CAST(JSON_OBJECT({pairs}) AS VARCHAR)"

    def date_text(self, value: str) -> str:
        return f"CAST({value} AS VARCHAR)"

    def timestamp_text(self, value: str) -> str:
        return f"STRFTIME({value}, '%Y-%m-%d %H:%M:%S.%f')"

    def digest(self, text: str, algorithm: str) -> str:
        return f"UNHEX({algorithm.upper()}({text}))"
