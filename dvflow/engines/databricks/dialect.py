"""The SQL of Databricks, which has no transactions and gets the raw vault but nothing that is derived from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from dvflow.model.catalogue import Comments
from dvflow.model.columns import ColumnType
from dvflow.model.relation import Relation
from dvflow.model.unicode14 import CAPITALISED_LATER, changed_by_composing
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect


class DatabricksDialect(Dialect):
    """Spark SQL on Delta tables, in a session whose time zone is UTC."""

    name = "databricks"
    capabilities = Capabilities(
        parallel_writers=False,
        roles=False,
        transactions=False,
        transactional_ddl=False,
        derived=False,
        unenforced_keys=True,
    )
    clock = "CAST(CURRENT_TIMESTAMP() AS TIMESTAMP_NTZ)"
    row_counter = "ROW_NUMBER() OVER (ORDER BY 1)"
    table_options = " USING DELTA"
    adding_column = "ADD COLUMN"
    type_names: ClassVar[Mapping[str, str]] = {
        "text": "STRING",
        "integer": "BIGINT",
        "decimal": "DECIMAL({precision},{scale})",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP_NTZ",
        "json": "STRING",
        "hash": "BINARY",
    }

    def fold(self, name: str) -> str:
        return name.encode().lower().decode()

    def quote_exactly(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def temporary(self, name: str) -> str:
        return self.relation(self.functions.relation(f"scratch_{name}"))

    def comments(self, kind: str, relation: Relation, comments: Comments) -> list[str]:
        return super().comments("TABLE", relation, comments)  # which names a view too

    def string(self, text: str) -> str:
        # ${…} would be taken for a variable, even inside quotes.
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{") + "'"

    def try_cast(self, text: str, type: ColumnType) -> str:
        if type.name == "integer":
            text = f"TRY_CAST({text} AS DECIMAL(38,0))"
        return super().try_cast(text, type)

    def trim(self, text: str) -> str:
        return f"TRIM(BOTH ' ' FROM {text})"

    def joined(self, texts: Sequence[str], *, drops_trailing: bool) -> str:
        joined = super().joined(texts, drops_trailing=False)
        return f"TRIM(TRAILING '|' FROM {joined})" if drops_trailing else joined

    def replace_matches(self, text: str, pattern: str, replacement: str) -> str:
        groups = replacement.replace("\\", "$")
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(groups)})"

    def concatenated(self, text: str, order: str) -> str:
        pairs = f"SORT_ARRAY(COLLECT_LIST(NAMED_STRUCT('k', {order}, 'v', {text})))"
        return f"ARRAY_JOIN(TRANSFORM({pairs}, dv_pair -> dv_pair.v), '')"

    def microseconds_between(self, earlier: str, later: str) -> str:
        return f"(UNIX_MICROS(CAST({later} AS TIMESTAMP)) - UNIX_MICROS(CAST({earlier} AS TIMESTAMP)))"

    def add_microseconds(self, timestamp: str, count: str) -> str:
        # A division would keep only four decimals on Sail.
        return f"({timestamp} + MAKE_DT_INTERVAL(0, 0, 0, CAST({count} AS DECIMAL(18,0)) * 0.000001))"

    def in_utc(self, instant: str) -> str:
        return f"CAST({instant} AS TIMESTAMP_NTZ)"

    def from_zone(self, timestamp: str, zone: str) -> str:
        return timestamp if zone == "UTC" else self.in_utc(f"TO_UTC_TIMESTAMP({timestamp}, {self.string(zone)})")

    def other_text(self, value: str, native_type: str) -> str:
        if native_type.startswith(("STRUCT", "ARRAY", "MAP")):
            return f"TO_JSON({value})"
        return super().other_text(value, native_type)

    def upper_key(self, text: str) -> str:
        return f"UPPER({text})"

    def composed(self, text: str) -> str:
        # There is no such function, so `unhashable_key` traps all text that it might change.
        return text

    def unhashable_key(self, text: str, *, is_composed: bool) -> str:
        letters = CAPITALISED_LATER + (changed_by_composing() if is_composed else "")
        return f"({text} RLIKE {self.string(f'[{letters}]')})"

    def json_value(self, text: str) -> str:
        return text

    def matches(self, text: str, pattern: str) -> str:
        whole = f"\\A(?:{pattern})\\z"
        return f"({text} RLIKE {self.string(whole)})"

    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        raise NotImplementedError("Arrays of keys are refused before this is reached")

    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        return f"SELECT COUNT(*), SUM(CAST(XXHASH64({', '.join(columns)}) AS DECIMAL(38,0))) FROM {table}"

    def json_text(self, value: str, path: Sequence[str]) -> str:
        steps = "".join(f"[{key}]" if key.isdecimal() else f"['{key}']" for key in path)
        return f"GET_JSON_OBJECT({value}, {self.literal(f'${steps}')})"

    def json_member(self, value: str, path: Sequence[str]) -> str:
        raise NotImplementedError("Activity streams are refused before this is reached")

    def is_json(self, text: str) -> str:
        return f"TRY_PARSE_JSON({text}) IS NOT NULL"

    def json_object(self, texts: Mapping[str, str]) -> str:
        pairs = ", ".join(f"{self.literal(key)}, {text}" for key, text in texts.items())
        return f"TO_JSON(MAP({pairs}))"

    def date_text(self, value: str) -> str:
        return f"CAST({value} AS STRING)"

    def timestamp_text(self, value: str) -> str:
        return f"DATE_FORMAT({value}, 'yyyy-MM-dd HH:mm:ss.SSSSSS')"

    def digest(self, text: str, algorithm: str) -> str:
        digits = f"SHA2({text}, 256)" if algorithm == "sha256" else f"{algorithm.upper()}({text})"
        return f"UNHEX(CAST({digits} AS STRING))"  # Sail needs the cast after MD5
