"""The SQL of PostgreSQL, which needs indexes, limits a name to 63 bytes and gets several functions from dvflow."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import ClassVar

from dvflow.model.columns import ColumnType
from dvflow.model.relation import Schema
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect

NAME_BYTES = 63


class PostgresDialect(Dialect):
    name = "postgres"
    capabilities = Capabilities(indexes=True, bound_views=True, late_projection=True, row_marks=True)
    clock = "(CLOCK_TIMESTAMP() AT TIME ZONE 'UTC')"
    keeps_json_digits = True
    own_functions = ("upper_letters", "upper_key", "try_float", "is_json", "format_time", "sha1")
    type_names: ClassVar[Mapping[str, str]] = {
        "text": "TEXT",
        "integer": "BIGINT",
        "decimal": "NUMERIC({precision},{scale})",
        "float": "DOUBLE PRECISION",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP",
        "json": "JSONB",
        "hash": "BYTEA",
    }

    def fold(self, name: str) -> str:
        folded = name.encode().lower()
        if len(folded) <= NAME_BYTES:
            return folded.decode()
        # The server would cut the name, and two long names could become one.
        suffix = f"_{hashlib.sha256(folded).hexdigest()[:8]}"
        return folded[: NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix

    def schema(self, schema: Schema) -> str:
        # A connection reaches one database. The engine refuses a manifest that names another.
        return self.quote(schema.name)

    def database_checks(self, schemas: Sequence[Schema]) -> list[str]:
        checks = []
        for database in dict.fromkeys(schema.database for schema in schemas if schema.database):
            names = ", ".join(map(self.string, dict.fromkeys([database, self.fold(database)])))
            message = self.string(f"This script is for the database {database}. Connect to it, or correct the manifest")
            checks.append(
                f"DO $check$ BEGIN IF CURRENT_DATABASE() NOT IN ({names})"
                f" THEN RAISE USING MESSAGE = {message}; END IF; END $check$"
            )
        return checks

    def temporary(self, name: str) -> str:
        return f"pg_temp.{name}"

    def create_temporary(self, name: str) -> str:
        return f"DROP TABLE IF EXISTS pg_temp.{name}; CREATE TEMPORARY TABLE {name}"

    def string(self, text: str) -> str:
        if "\\" not in text:
            return super().string(text)
        # An escape string reads the same whatever standard_conforming_strings says.
        return "E" + super().string(text.replace("\\", "\\\\"))

    def try_cast(self, text: str, type: ColumnType) -> str:
        if type.name == "integer":
            number = f"CAST({text} AS NUMERIC)"
            return f"CASE WHEN {number} BETWEEN {-(2**63)} AND {2**63 - 1} THEN CAST({number} AS BIGINT) END"
        if type.name == "float":
            return f"{self.function('try_float')}({text})"
        return self.cast(text, type)

    def trim(self, text: str) -> str:
        return f"BTRIM({text}, ' ')"

    def is_filled(self, column: str) -> str:
        # This type compares without its trailing spaces, whereas BTRIM decodes every character.
        return f"CAST({column} AS BPCHAR) <> ''"

    def bytewise(self, text: str) -> str:
        return f'{text} COLLATE "C"'

    def matches(self, text: str, pattern: str) -> str:
        return f"({text} ~ {self.string(f'^({pattern})$')})"

    def among(self, value: str, query: str) -> str:
        # IN would be a join, which can use an index only in a nested loop.
        return f"{value} = ANY(ARRAY({query}))"

    def text_code(self, text: str) -> str:
        return f"HASHTEXTEXTENDED({text}, 0)"

    def for_indexes(self) -> Dialect:
        return _IndexDialect(self.functions)

    def other_text(self, value: str, native_type: str) -> str:
        is_array = native_type.endswith("]")
        return super().other_text(f"TO_JSON({value})" if is_array else value, native_type)

    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        if kind == "json":
            array = f"ARRAY(SELECT JSONB_ARRAY_ELEMENTS_TEXT(CAST({texts[0]} AS JSONB)))"
        elif kind == "delimited":
            array = f"STRING_TO_ARRAY({texts[0]}, {self.string(separator)})"
        else:
            array = f"ARRAY[{', '.join(texts)}]"
        return f"UNNEST(ARRAY_APPEND({array}, NULL)) AS e (element)", "e.element"

    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        return f"SELECT COUNT(*), SUM(HASHTEXTEXTENDED(CAST(dv_row AS TEXT), 0)) FROM {table} dv_row"

    def row_checksum(self, texts: Mapping[str, str]) -> str:
        # Hash partitioning stores rows by these functions, so they stay the same in later versions.
        hashes = []
        for name, text in texts.items():
            seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
            hashes.append(f"COALESCE(HASHTEXTEXTENDED({self.bytewise(f'({text})')}, {seed}), 0)")
        # As the value, they would be folded into 32 bits. As the seed, all 64 count.
        return f"HASHINT8EXTENDED(0, {' # '.join(hashes) or '0'})"

    def json_text(self, value: str, path: Sequence[str]) -> str:
        return f"JSONB_EXTRACT_PATH_TEXT({value}, {', '.join(map(self.literal, path))})"

    def json_member(self, value: str, path: Sequence[str]) -> str:
        return f"CAST(JSONB_EXTRACT_PATH({value}, {', '.join(map(self.literal, path))}) AS TEXT)"

    def is_json(self, text: str) -> str:
        return f"{self.function('is_json')}({text})"

    def json_object(self, texts: Mapping[str, str]) -> str:
        keys = ", ".join(map(self.literal, texts))
        return f"CAST(JSONB_OBJECT(ARRAY[{keys}], ARRAY[{', '.join(texts.values())}]) AS TEXT)"

    def date_text(self, value: str) -> str:
        return self._formatted(f"CAST({value} AS TIMESTAMP)", "YYYY-MM-DD")

    def timestamp_text(self, value: str) -> str:
        return self._formatted(value, "YYYY-MM-DD HH24:MI:SS.US")

    def _formatted(self, timestamp: str, pattern: str) -> str:
        # TO_CHAR makes NULL of infinity.
        return f"COALESCE(TO_CHAR({timestamp}, '{pattern}'), CAST({timestamp} AS TEXT))"

    def digest(self, text: str, algorithm: str) -> str:
        if algorithm == "md5":
            return f"DECODE(MD5({text}), 'hex')"
        if algorithm == "sha256":
            return f"SHA256(CONVERT_TO({text}, 'UTF8'))"
        return f"{self.function('sha1')}({text})"

    def to_hex(self, binary: str) -> str:
        return f"ENCODE({binary}, 'hex')"

    def from_hex(self, text: str) -> str:
        return f"DECODE({text}, 'hex')"


class _IndexDialect(PostgresDialect):
    def _formatted(self, timestamp: str, pattern: str) -> str:
        return f"{self.function('format_time')}({timestamp}, '{pattern}')"
