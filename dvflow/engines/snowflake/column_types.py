"""The text of Snowflake's types that the manifest does not have. Row fingerprints are made of it, so it cannot change.

A type that a plain cast can turn into text keeps the text that such a cast gives under Snowflake's default settings.
"""

from __future__ import annotations

import re

_ZONED_FORMAT = "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM"
# Snowflake's defaults, which every session and task sets. No format can be given for a value inside a VARIANT.
TEXT_SETTINGS: dict[str, str | bool] = {
    "BINARY_OUTPUT_FORMAT": "HEX",
    "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
    "TIME_OUTPUT_FORMAT": "HH24:MI:SS",
    "TIMESTAMP_OUTPUT_FORMAT": _ZONED_FORMAT,
    "TIMESTAMP_LTZ_OUTPUT_FORMAT": _ZONED_FORMAT,
    "TIMESTAMP_NTZ_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF3",
    "TIMESTAMP_TZ_OUTPUT_FORMAT": _ZONED_FORMAT,
    "GEOGRAPHY_OUTPUT_FORMAT": "GeoJSON",
    "GEOMETRY_OUTPUT_FORMAT": "GeoJSON",
    "STRICT_JSON_OUTPUT": False,
}

_FILE_FIELDS = ("CONTENT_TYPE", "ETAG", "RELATIVE_PATH", "SCOPED_FILE_URL", "SIZE", "STAGE", "STAGE_FILE_URL")
_TEXTS = {
    "TIMESTAMP": "TO_CHAR({0}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
    "DATE": "TO_CHAR({0}, 'YYYY-MM-DD')",
    "TIME": "TO_CHAR({0}, 'HH24:MI:SS')",
    "BINARY": "HEX_ENCODE({0})",
    "VARIANT": "TO_JSON({0})",
    "OBJECT": "TO_JSON({0})",
    "ARRAY": "TO_JSON({0})",
    "STRUCTURED": "TO_JSON(CAST({0} AS VARIANT))",
    "VECTOR": "TO_JSON(CAST({0} AS ARRAY))",
    "GEOGRAPHY": "ST_ASWKT({0})",
    "GEOMETRY": "ST_ASEWKT({0})",  # with its SRID, which for a GEOGRAPHY is always 4326
    "FILE": "CASE WHEN FL_GET_ETAG({0}) IS NOT NULL THEN TO_JSON(OBJECT_CONSTRUCT_KEEP_NULL("
    + ", ".join(f"'{field}', FL_GET_{field}({{0}})" for field in _FILE_FIELDS)
    + ")) END",
    "UNKNOWN": "CAST(NULL AS VARCHAR)",
}


def text_of(value: str, native_type: str) -> str:
    """SQL for a value's text. A timestamp must already be without a zone."""
    family = _family(native_type)
    if family == "PERIOD":
        element_type = native_type.removeprefix("PERIOD(")
        begin, end = (_bound_text(f"PERIOD_{bound}({value})", element_type) for bound in ("BEGIN", "END"))
        return f"('[' || {begin} || ', ' || {end} || ')')"
    return _TEXTS.get(family, "CAST({0} AS VARCHAR)").format(value)


def is_geospatial(native_type: str) -> bool:
    return _family(native_type) in ("GEOGRAPHY", "GEOMETRY")


def is_opaque(native_type: str) -> bool:
    """Whether Snowflake cannot hash, group or sort its values."""
    return is_geospatial(native_type) or _family(native_type) == "FILE"


def fits_dynamic_table(native_type: str) -> bool:
    """Whether a dynamic table that is refreshed incrementally can have such a column."""
    return not is_geospatial(native_type) and _family(native_type) != "STRUCTURED"


def _bound_text(bound: str, element_type: str) -> str:
    if element_type.startswith("TIMESTAMP_NTZ"):
        return f"SUBSTR({text_of(bound, element_type)}, 1, 23)"
    if element_type.startswith("TIMESTAMP"):
        in_utc = f"CAST(CONVERT_TIMEZONE('UTC', {bound}) AS TIMESTAMP_NTZ)"
        return f"{text_of(in_utc, element_type)} || 'Z'"
    return text_of(bound, element_type)


def _family(native_type: str) -> str:
    """The type's name without its parameters. A type that a user has defined keeps its qualified name."""
    if re.match(r"(ARRAY|OBJECT|MAP)\(", native_type):
        return "STRUCTURED"
    name = re.split(r"[()]", native_type)[0]
    return re.sub(r"^TIMESTAMP_[LN]?TZ$", "TIMESTAMP", name)
