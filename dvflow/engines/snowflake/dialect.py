"""The SQL of Snowflake, which stores names in upper case, commits on DDL and locks through tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from dvflow.engines.snowflake import column_types
from dvflow.model.catalogue import ITSELF, Comments
from dvflow.model.columns import ColumnType
from dvflow.model.relation import Relation, Schema
from dvflow.model.unicode14 import CAPITALISED_LATER, changed_by_composing
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect


class SnowflakeDialect(Dialect):
    name = "snowflake"
    capabilities = Capabilities(
        streams=True,
        lock_tables=True,
        stages=True,
        masking_policies=True,
        dynamic_tables=True,
        transactional_ddl=False,
        databases=True,
        unenforced_keys=True,
    )
    clock = "SYSDATE()"
    row_counter = "ROW_NUMBER() OVER (ORDER BY NULL)"
    # An account's own collation would change comparisons, and rule out REGEXP_LIKE.
    table_options = " DEFAULT_DDL_COLLATION = ''"
    temporary_options = table_options
    view_options = " COPY GRANTS"
    type_names: ClassVar[Mapping[str, str]] = {
        "text": "VARCHAR",
        "integer": "NUMBER(19,0)",
        "decimal": "NUMBER({precision},{scale})",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "TIMESTAMP_NTZ(6)",
        "json": "VARIANT",
        "hash": "BINARY({precision})",
    }

    def fold(self, name: str) -> str:
        return name.encode().upper().decode()

    def temporary(self, name: str) -> str:
        return self.relation(self.functions.relation(name))

    def grant(self, privileges: str, kind: str, relation: Relation, role: str) -> str:
        bare_kind = kind.removesuffix(" IF EXISTS")
        grant = f"GRANT {privileges} ON {bare_kind} {self.relation(relation)} TO ROLE {self.quote(role)}"
        if bare_kind == kind:
            return grant
        # GRANT has no IF EXISTS, and 2003 is the number of "does not exist".
        handler = "EXCEPTION WHEN STATEMENT_ERROR THEN IF (SQLCODE <> 2003) THEN RAISE; END IF;"
        return f"EXECUTE IMMEDIATE $$\nBEGIN\n    {grant};\n{handler}\nEND;\n$$"

    def usage_grants(self, schemas: Sequence[Schema], warehouses: Sequence[str], role: str) -> list[str]:
        places = [f"WAREHOUSE {self.quote(name)}" for name in warehouses]
        places += [f"DATABASE {self.quote(schema.database)}" for schema in schemas if schema.database]
        places += [f"SCHEMA {self.schema(schema)}" for schema in schemas]
        return [f"GRANT USAGE ON {place} TO ROLE {self.quote(role)}" for place in dict.fromkeys(places)]

    def revoke_reading(self, table: Relation, role: str, kind: str = "TABLE") -> str:
        return f"REVOKE SELECT ON {kind} {self.relation(table)} FROM ROLE {self.quote(role)}"

    def give(self, kind: str, relation: Relation, role: str) -> str:
        return f"GRANT OWNERSHIP ON {kind} {self.relation(relation)} TO ROLE {self.quote(role)} COPY CURRENT GRANTS"

    def inherit(self, role: str, heir: str) -> str:
        return f"GRANT ROLE {self.quote(role)} TO ROLE {self.quote(heir)}"

    def become(self, role: str) -> list[str]:
        # A secondary role would lend its privileges, and a denial could then not be seen.
        return [f"USE ROLE {self.quote(role)}", "USE SECONDARY ROLES NONE"]

    def rename_table(self, table: Relation, to: Relation) -> str:
        return f"ALTER TABLE {self.relation(table)} RENAME TO {self.relation(to)}"

    def comments(self, kind: str, relation: Relation, comments: Comments) -> list[str]:
        # One statement serves all the columns. The manual has none for those of a view, but see `restated_view`.
        own, columns = [], []
        for name, text in comments.items():
            if name == ITSELF:
                own.append(f"SET COMMENT = {self.literal(text)}" if text else "UNSET COMMENT")
            else:
                columns.append(f"COLUMN {self.quote_exactly(name)} COMMENT {self.literal(text)}")
        actions = [*own, f"ALTER {', '.join(columns)}"] if columns else own
        return [f"ALTER {kind} {self.relation(relation)} {action}" for action in actions]

    def restated_view(self, view: Relation, comments: Comments, query: str) -> str:
        columns = []
        for name, text in comments.items():
            if name != ITSELF:
                columns.append(self.quote_exactly(name) + (f" COMMENT {self.literal(text)}" if text else ""))
        own = f" COMMENT = {self.literal(comments[ITSELF])}" if comments.get(ITSELF) else ""
        return f"CREATE OR ALTER VIEW {self.relation(view)} ({', '.join(columns)}){own} AS\n{query}"

    def string(self, text: str) -> str:
        return super().string(text.replace("\\", "\\\\"))

    def try_cast(self, text: str, type: ColumnType) -> str:
        value = super().try_cast(text, type)
        if type.name == "integer":
            return f"CASE WHEN {value} BETWEEN {-(2**63)} AND {2**63 - 1} THEN {value} END"
        return value

    def replace_matches(self, text: str, pattern: str, replacement: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(replacement)})"

    def concatenated(self, text: str, order: str) -> str:
        return f"LISTAGG({text}, '') WITHIN GROUP (ORDER BY {order})"

    def over_window(self, aggregate: str, value: str, window: str) -> str:
        if aggregate == "AVG":  # over a window it keeps three more decimals, and over a group or as a division six
            return f"SUM({value}) OVER ({window}) / NULLIF(COUNT({value}) OVER ({window}), 0)"
        return super().over_window(aggregate, value, window)

    def add_microseconds(self, timestamp: str, count: str) -> str:
        return f"DATEADD(MICROSECOND, {count}, {timestamp})"

    def upper_key(self, text: str) -> str:
        # The built-in has the full mapping, and a view under a stream may call no user-defined function.
        return f"UPPER({text})"

    def unhashable_key(self, text: str, *, is_composed: bool) -> str:
        letters = CAPITALISED_LATER + (changed_by_composing() if is_composed else "")
        return f"TRANSLATE({text}, {self.string(letters)}, '') <> {text}"

    def composed(self, text: str) -> str:
        # There is no such function, so `unhashable_key` traps all text that it might change.
        return text

    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        if kind == "json":
            array = f"TRY_PARSE_JSON({texts[0]})"
        elif kind == "delimited":
            array = f"SPLIT({texts[0]}, {self.string(separator)})"
        else:
            array = f"ARRAY_CONSTRUCT({', '.join(texts)})"
        return f"LATERAL FLATTEN(INPUT => {array}, OUTER => TRUE) e", "CAST(e.value AS VARCHAR)"

    def json_value(self, text: str) -> str:
        return f"TRY_PARSE_JSON({text})"

    def matches(self, text: str, pattern: str) -> str:
        return f"REGEXP_LIKE({text}, {self.string(pattern)})"

    def in_utc(self, instant: str) -> str:
        return f"CAST(CONVERT_TIMEZONE('UTC', {instant}) AS TIMESTAMP_NTZ)"

    def instant(self, utc: str) -> str:
        return f"CAST({self.timestamp_text(utc)} || ' +00:00' AS TIMESTAMP_TZ)"

    def microseconds_between(self, earlier: str, later: str) -> str:
        return f"DATEDIFF(MICROSECOND, {earlier}, {later})"

    def seconds_between(self, earlier: str, later: str) -> str:
        return f"DATEDIFF(SECOND, {earlier}, {later})"

    def from_zone(self, timestamp: str, zone: str) -> str:
        return timestamp if zone == "UTC" else f"CONVERT_TIMEZONE({self.string(zone)}, 'UTC', {timestamp})"

    def to_zone(self, utc: str, zone: str) -> str:
        return utc if zone == "UTC" else f"CONVERT_TIMEZONE('UTC', {self.string(zone)}, {utc})"

    def readable_text(self, value: str, type: ColumnType) -> str:
        text = super().readable_text(value, type)
        if type.name == "float":  # a cast keeps ten digits
            return f"CASE WHEN {self.try_cast(text, type)} = {value} THEN {text} ELSE TO_VARCHAR({value}, 'TME') END"
        return text

    def other_text(self, value: str, native_type: str) -> str:
        return column_types.text_of(value, native_type)

    def without_collation(self, text: str) -> str:
        return f"COLLATE({text}, '')"

    def hash_input(self, value: str, type: ColumnType | None, native_type: str = "") -> str:
        return self.other_text(value, native_type) if column_types.is_opaque(native_type) else value

    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        return f"SELECT COUNT(*), HASH_AGG({', '.join(columns) or '*'}) FROM {table}"

    def json_text(self, value: str, path: Sequence[str]) -> str:
        return f"CAST({self._member(value, path)} AS VARCHAR)"

    def json_member(self, value: str, path: Sequence[str]) -> str:
        return f"TO_JSON({self._member(value, path)})"

    def _member(self, value: str, path: Sequence[str]) -> str:
        return value + "".join(f"[{key if key.isdecimal() else self.literal(key)}]" for key in path)

    def is_json(self, text: str) -> str:
        return f"TRY_PARSE_JSON({text}) IS NOT NULL"

    def json_object(self, texts: Mapping[str, str]) -> str:
        pairs = ", ".join(f"{self.literal(key)}, {text}" for key, text in texts.items())
        return f"TO_JSON(OBJECT_CONSTRUCT_KEEP_NULL({pairs}))"

    def date_text(self, value: str) -> str:
        return f"TO_CHAR({value}, 'YYYY-MM-DD')"

    def timestamp_text(self, value: str) -> str:
        return f"TO_CHAR({value}, 'YYYY-MM-DD HH24:MI:SS.FF6')"

    def digest(self, text: str, algorithm: str) -> str:
        return f"SHA2_BINARY({text}, 256)" if algorithm == "sha256" else f"{algorithm.upper()}_BINARY({text})"

    def usual_timestamp_text(self, value: str) -> str:
        return f"SUBSTR({self.timestamp_text(value)}, 1, 23)"

    def to_hex(self, binary: str) -> str:
        return f"LOWER(HEX_ENCODE({binary}))"

    def from_hex(self, text: str) -> str:
        return f"HEX_DECODE_BINARY({text})"

    def binary(self, hex_digits: str) -> str:
        return f"TO_BINARY('{hex_digits}', 'HEX')"
