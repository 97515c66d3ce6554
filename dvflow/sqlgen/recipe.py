"""The recipes dvflow and dvos, in SQL. Stored hashes depend on every byte of this: docs/hashing.md defines it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

from dvflow.model import unicode14
from dvflow.model.columns import FLOAT, INTEGER, TEXT, Column, ColumnType
from dvflow.model.entities import HubFeed, KeyTreatment, LinkFeed
from dvflow.model.family import Family
from dvflow.model.vault import HashSettings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.parsing import JSON_SPACE, JSON_STRING

Operand = tuple[str, ColumnType]
SEPARATOR = " || '||' || "


def folds_case(treatment: str) -> bool:
    return treatment not in ("case_sensitive", "exact")


@dataclass(frozen=True)
class Recipe:
    has_keyless_rows: ClassVar[bool] = False  # a row whose key is empty has no hash, and reaches no table of that key

    dialect: Dialect
    settings: HashSettings

    @property
    def zero(self) -> str:
        """The ghost's key, and the hashdiff of a void row."""
        return self.dialect.binary("00" * self.settings.type.precision)

    def digest(self, text: str) -> str:
        return self.dialect.digest(text, self.settings.algorithm)

    def operands(self, columns: Sequence[Column]) -> list[Operand]:
        return [(self.dialect.quote(column.name), column.type) for column in columns]

    def text(self, value: str, type: ColumnType) -> str:
        """The one spelling of a value; NULL for NULL."""
        dialect = self.dialect
        match type.name:
            case "text":
                return dialect.trim_column(value)
            case "decimal":
                return dialect.decimal_text(value, type)
            case "float":
                return self._float_text(value)
            case "boolean":
                return dialect.boolean_text(value)
            case "date":
                return dialect.date_text(value)
            case "timestamp":
                text = dialect.timestamp_text(value)
                return f"SUBSTR({text}, 1, 23)" if self.settings.recipe == "dvos" else text
            case "json":
                return dialect.replace_matches(value, f"({JSON_STRING})|{JSON_SPACE}", "\\1")
        return dialect.cast(value, TEXT)

    def normalised(self, column: Column, treatment: KeyTreatment) -> str:
        """A text key, treated in every way but for its case."""
        dialect, value = self.dialect, self.dialect.quote(column.name)
        if treatment == "casesafe_18":
            return self._casesafe(dialect.trim(value))
        text = value if treatment in ("no_trim", "exact") else self.text(value, TEXT)
        return dialect.composed(text) if treatment == "nfc" else text

    def key_part(self, column: Column, treatment: KeyTreatment = "standard") -> str:
        """A business key part as hubs store it: treated, not escaped."""
        if column.type == TEXT:
            text = self.normalised(column, treatment)
            text = self.dialect.upper_key(text) if folds_case(treatment) else text
        else:
            text = self.text(self.dialect.quote(column.name), column.type)
            text = f"UPPER({text})" if column.type.name == "boolean" else text
        return f"COALESCE({text}, '-1')"

    def hashkey(self, feed: HubFeed | LinkFeed) -> str:
        return self.digest(self.key_input(feed))

    def key_input(self, feed: HubFeed | LinkFeed) -> str:
        if isinstance(feed, LinkFeed):
            parts = [*map(self.key_input, feed.participants), *map(self._escaped_key_part, feed.identity)]
            return SEPARATOR.join(parts)
        codes = [(feed.tenant, feed.tenant_column)] * self.settings.with_tenant + [
            (feed.collision_code, feed.code_column)
        ]
        if any(column for _, column in codes):
            prefix = " || ".join(f"{self.dialect.upper_key(self.code(*code))} || '||'" for code in codes)
        else:
            prefix = self.dialect.string(unicode14.upper("||".join(code for code, _ in codes)) + "||")
        return f"{prefix} || {SEPARATOR.join(self._escaped_key_part(one, feed.treatment) for one in feed.columns)}"

    def code(self, usual: str, column: str | None) -> str:
        """A collision code or a tenant, which a rule may yield for each row."""
        literal = self.dialect.literal(usual)
        return f"COALESCE({self.dialect.quote(column)}, {literal})" if column else literal

    def diff_input(self, operands: Sequence[Operand]) -> str:
        texts = [f"COALESCE({self._escaped(self.text(value, type), type)}, '')" for value, type in operands]
        return self.dialect.joined(texts, drops_trailing=self.settings.recipe != "dvos")

    def hashdiff(self, operands: Sequence[Operand]) -> str:
        return self.digest(self.diff_input(operands))

    def state_hash(self, payload: Sequence[Column], operands: Sequence[Operand], added: Collection[str]) -> str:
        """A satellite's hashdiff. `added` names the attributes that were mapped after its first deploy."""
        return self.hashdiff(operands)

    def _escaped_key_part(self, column: Column, treatment: KeyTreatment = "standard") -> str:
        return self._escaped(self.key_part(column, treatment), column.type)

    def _casesafe(self, text: str) -> str:
        """A Salesforce id of 15 characters gains three, each of which says which of five are capitals."""
        suffix = []
        for start in (1, 6, 11):
            bits = (
                f"CASE WHEN ASCII(SUBSTR({text}, {start + n}, 1)) BETWEEN 65 AND 90 THEN {2**n} ELSE 0 END"
                for n in range(5)
            )
            suffix.append(f"SUBSTR('ABCDEFGHIJKLMNOPQRSTUVWXYZ012345', 1 + {' + '.join(bits)}, 1)")
        return f"CASE WHEN {self.dialect.matches(text, '[A-Za-z0-9]{15}')} THEN {text} || {' || '.join(suffix)} ELSE {text} END"

    def _escaped(self, text: str, type: ColumnType) -> str:
        if self.settings.recipe == "dvos" or type.name not in ("text", "json"):
            return text
        return f"REPLACE({text}, '|', '|_')"

    def _float_text(self, value: str) -> str:
        """`<m>p<e>` for m * 2^e. Engines print doubles differently, but all scale by powers of two exactly."""
        dialect = self.dialect
        two = dialect.cast("2", FLOAT)
        # The logarithm may be off by one at a power of two, and must not see zero where CASE is not lazy.
        guess = f"GREATEST(-1022, LEAST(1023, FLOOR(LN(NULLIF(ABS({value}), 0)) / LN({two}))))"
        scaled = f"ABS({value}) / POWER({two}, {guess})"
        exponent = f"GREATEST(-1022, {guess} + CASE WHEN {scaled} >= 2 THEN 1 WHEN {scaled} < 1 THEN -1 ELSE 0 END)"
        mantissa = f"{value} / POWER({two}, {exponent}) * POWER({two}, 52)"
        m, e = (dialect.cast(dialect.cast(number, INTEGER), TEXT) for number in (mantissa, f"{exponent} - 52"))
        specials = " ".join(
            f"WHEN {value} = {dialect.cast(dialect.string(word), FLOAT)} THEN '{word}'"
            for word in ("0", "NaN", "inf", "-inf")
        )
        return f"CASE {specials} WHEN {value} IS NOT NULL THEN {m} || 'p' || {e} END"


def family_key_text(recipe: Recipe, family: Family, parts: Sequence[Sequence[Column]]) -> str:
    """The text that persistent staging hashes into a key.

    With the usual normalisation, it is the text of the vault's own key under the default collision code.
    """
    dialect, texts = recipe.dialect, []
    for columns in parts:
        texts.append("'DEFAULT'")
        for column in columns:
            value = dialect.quote(column.name)
            if column.type == TEXT:
                value = dialect.collapse_spaces(value) if "collapse" in family.normalise_key else value
                value = dialect.trim(value) if "trim" in family.normalise_key else value
                value = dialect.upper_key(value) if "upper" in family.normalise_key else value
                value = f"NULLIF(REPLACE({value}, '|', '|_'), '')"
            else:
                value = recipe.text(value, column.type)
            texts.append(f"COALESCE({value}, '-1')")
    return dialect.joined(texts, drops_trailing=False)
