"""The T-SQL of Fabric Warehouse. It covers only the scripts of persistent staging, and refuses everything else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar, NoReturn

from dvflow.errors import UsageError
from dvflow.model.columns import ColumnType
from dvflow.model.relation import Schema
from dvflow.sqlgen.capabilities import Capabilities
from dvflow.sqlgen.dialect import Dialect


class FabricDialect(Dialect):
    """Fabric's VARCHAR is UTF-8, as hashing needs. Every cast names a size, since the default would cut the text."""

    name = "fabric"
    capabilities = Capabilities(roles=False, vault=False, derived=False)
    clock = "CAST(SYSUTCDATETIME() AS DATETIME2(6))"
    type_names: ClassVar[Mapping[str, str]] = {
        "text": "VARCHAR(MAX)",
        "integer": "BIGINT",
        "decimal": "DECIMAL({precision},{scale})",
        "float": "FLOAT",
        "boolean": "BIT",
        "date": "DATE",
        "timestamp": "DATETIME2(6)",
        "json": "VARCHAR(MAX)",
        "hash": "VARBINARY({precision})",
    }

    def quote_exactly(self, name: str) -> str:
        return "[" + name.replace("]", "]]") + "]"

    def temporary(self, name: str) -> str:
        return f"#{name}"

    def create_schema(self, schema: Schema) -> str:
        creation = self.literal(f"CREATE SCHEMA {self.quote(schema.name)}")
        return f"IF SCHEMA_ID({self.literal(schema.name)}) IS NULL EXEC({creation})"

    def truth(self, value: bool) -> str:
        return f"CAST({int(value)} AS BIT)"

    def boolean_text(self, value: str) -> str:
        return f"CASE {value} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END"

    def trim(self, text: str) -> str:
        return f"TRIM({text})"

    def collapse_spaces(self, text: str) -> str:
        # With no regular expressions: each space becomes two control characters, and the inner pairs are dropped.
        return (
            f"REPLACE(REPLACE(REPLACE({text}, ' ', CHAR(1) + CHAR(2)), CHAR(2) + CHAR(1), ''), CHAR(1) + CHAR(2), ' ')"
        )

    def joined(self, texts: Sequence[str], *, drops_trailing: bool) -> str:
        joined = " + '||' + ".join(f"CAST({text} AS VARCHAR(MAX))" for text in texts) or "''"
        return f"RTRIM({joined}, '|')" if drops_trailing else joined

    def from_zone(self, timestamp: str, zone: str) -> str:
        if zone != "UTC":
            _refuse("a time zone")
        return timestamp

    def upper_key(self, text: str) -> str:
        return f"UPPER({text})"

    def date_text(self, value: str) -> str:
        return f"CONVERT(VARCHAR(10), {value}, 23)"

    def timestamp_text(self, value: str) -> str:
        return f"CONVERT(VARCHAR(26), {value}, 121)"

    def digest(self, text: str, algorithm: str) -> str:
        name, size = {"md5": ("MD5", 16), "sha1": ("SHA1", 20), "sha256": ("SHA2_256", 32)}[algorithm]
        return f"CAST(HASHBYTES('{name}', CAST({text} AS VARCHAR(MAX))) AS VARBINARY({size}))"

    def binary(self, hex_digits: str) -> str:
        return f"0x{hex_digits}"

    def try_cast(self, text: str, type: ColumnType) -> str:
        _refuse("parsing")

    def matches(self, text: str, pattern: str) -> str:
        _refuse("regular expressions")

    def elements(self, kind: str, texts: Sequence[str], separator: str) -> tuple[str, str]:
        _refuse("arrays of keys")

    def table_signature(self, table: str, columns: Sequence[str]) -> str:
        _refuse("loads by dvflow itself")

    def json_text(self, value: str, path: Sequence[str]) -> str:
        _refuse("JSON")

    def json_member(self, value: str, path: Sequence[str]) -> str:
        _refuse("JSON")

    def is_json(self, text: str) -> str:
        _refuse("JSON")

    def json_object(self, texts: Mapping[str, str]) -> str:
        _refuse("JSON")


def _refuse(feature: str) -> NoReturn:
    raise UsageError(f"fabric has no support for {feature}", "See the table in docs/engines.md.")
