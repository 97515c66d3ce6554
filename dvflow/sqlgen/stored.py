"""The columns of a table that dvflow did not create, and how to read them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from dvflow.model.columns import BOOLEAN, DATE, FLOAT, INTEGER, TEXT, TIMESTAMP, ColumnType
from dvflow.sqlgen.dialect import Dialect

_TYPES = {
    r"BIGINT|INT|U?(TINY|SMALL)INT|U?INTEGER": INTEGER,
    r"DOUBLE( PRECISION)?|FLOAT8": FLOAT,
    r"BOOLEAN": BOOLEAN,
    r"DATE": DATE,
    r"TIMESTAMP(_S|_MS|_NTZ|_LTZ|_TZ)?(\([0-6]\))?( WITH(OUT)? TIME ZONE)?": TIMESTAMP,
    r"TEXT|STRING|(VARCHAR|CHARACTER VARYING)(\(\d+\))?": TEXT,
}
# The name of such a type has the names of others in it, or names that a user chose.
_COMPOSITE = re.compile(r"(ARRAY|ENUM|MAP|OBJECT|PERIOD|STRUCT|UNION)[(<].*|.*\]|[^.]+\.[^.]+\..+")


@dataclass(frozen=True)
class StoredColumn:
    """A column as the engine's catalog describes it. `native` is the engine's own name for its type."""

    name: str
    native: str
    is_collated: bool = False
    masking_policy: str | None = field(default=None, compare=False, repr=False)

    @property
    def type(self) -> ColumnType | None:
        """The manifest's type that holds every value exactly, if there is one."""
        native = self.native.upper()
        decimal = re.fullmatch(r"(?:DECIMAL|NUMERIC|NUMBER)\((\d+), ?(\d+)\)", native)
        if decimal:
            precision, scale = map(int, decimal.groups())
            return ColumnType("decimal", precision, scale) if precision <= 38 else None
        for pattern, column_type in _TYPES.items():
            if re.fullmatch(pattern, native):
                return column_type
        return None

    @property
    def is_text(self) -> bool:
        return self.type == TEXT or self.native.upper().startswith("CHARACTER")

    @property
    def is_timestamp(self) -> bool:
        """Also true of one with more than six digits of a second, which has no `type`."""
        return self.native.upper().startswith("TIMESTAMP")

    @property
    def is_zoned(self) -> bool:
        native = self.native.upper()
        return bool(re.search("WITH TIME ZONE|_L?TZ", native)) and not _COMPOSITE.fullmatch(native)

    def value(self, dialect: Dialect, alias: str) -> str:
        """The expression that reads the column from the table `alias`. A time with a zone comes out in UTC."""
        value = f"{alias}.{dialect.quote_exactly(self.name)}"
        return dialect.in_utc(value) if self.is_zoned else value

    def text(self, dialect: Dialect, alias: str) -> str:
        """The expression that reads the column as text, which no setting of the connection changes."""
        value = self.value(dialect, alias)
        if self.is_collated:
            value = dialect.without_collation(value)
        text = dialect.readable_text(value, self.type) if self.type else dialect.other_text(value, self.native.upper())
        return f"{text} || 'Z'" if self.is_zoned else text
