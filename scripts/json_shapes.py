"""The shape of each command's `--json` output, for docs/cli.md. A test compares most with real output.

A shape is a type, a dict of shapes for an object with those keys, or a list that has the shape of its items.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime, timedelta
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from dvflow.landing.drift import Drift
from dvflow.ledger.outcomes import Failure
from dvflow.lint.statement import Violation
from dvflow.model.edit import Edit
from dvflow.model.reject import Reject
from dvflow.operations.adoption.survey import Surveyed
from dvflow.operations.check import Finding
from dvflow.operations.history import Version
from dvflow.operations.probes import Coverage
from dvflow.operations.profiling import NewColumn, SourceProfile
from dvflow.operations.status import SourceStatus, SqlMartStatus
from dvflow.rebuild.run import RebuildResult
from dvflow.session import UnitResult

_WORDS = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "boolean",
    datetime: "time",
    timedelta: "seconds",
    object: "value",
    NoneType: "null",
}


@dataclass(frozen=True)
class Output:
    shape: object
    notes: str


def keys_of(record: Any, without: str = "") -> dict[str, Any]:
    types = get_type_hints(record)
    return {field.name: types[field.name] for field in fields(record) if field.name != without}


OUTPUTS = {
    "plan": Output(
        {"units": [{"id": str, "kind": str, "target": str, "depends_on": [str], "tags": [str], "owners": [str]}]},
        "Each unit comes after those that it depends on. `target` is a table or a view, as `schema.table`.",
    ),
    "adopt": Output(
        {"adopted": bool, "tables": [Surveyed], "notes": [str]},
        "A `foreign` table was still another tool's when the command began. `added` has the columns that adoption adds,"
        " and `unused` those that will be NULL in new rows.",
    ),
    "run": Output(
        {"run_id": str, "exit_code": int, "units": [keys_of(UnitResult, without="sql")]},
        "`units` has every unit of the selection, the idle ones too. A unit that found nothing new is `loaded`, with"
        " `rows_inserted` of 0. `is_transient` says whether another try may mend a failure.",
    ),
    "backfill": Output(
        {"units": [{"id": str, "deliveries": [str]}]},
        "This is the output with `--dry-run`. Without it, the output is that of [`dvflow run`](#dvflow-run).",
    ),
    "status": Output(
        {"sources": [SourceStatus], "dedup": [Coverage], "marts": [SqlMartStatus], "failures": [Failure]},
        "The key `deliveries` is there only with `--deliveries`. `loaded` counts the deliveries that every unit has"
        " loaded, and `pending` those that each unit has yet to load. `newest` is the latest applied timestamp that"
        " has landed. `failing_since` is null once the unit has succeeded again.",
    ),
    "history": Output(
        {"versions": [Version]},
        "A version holds from `applied` up to, but not including, `until`, which is null for the current one. `of` has"
        " the business keys of the hub or the link. `changed` names the values that differ from the version before."
        ' A personal value is `"***"` unless you add `--show-pii`.',
    ),
    "check": Output({"findings": [Finding]}, "`count` is how many rows, keys or deliveries a finding concerns."),
    "drift": Output(
        {"sources": [keys_of(Drift) | {"new_columns": [keys_of(NewColumn) | {"is_likely_key": bool}]}]},
        "`unmapped` has the ids of the deliveries in which each new column came. `mapping` is the YAML that would map"
        " the column, and `renames` the declared column that it probably replaces.",
    ),
    "profile": Output(
        {"sources": [SourceProfile]},
        "`pii` is the kind of personal data that a column's values or name suggest.",
    ),
    "rejects": Output(
        {"sources": [{"source": str, "open": int, "rejects": [Reject]}]},
        "`open` counts all open rejects, and `rejects` lists up to `--limit` of them. `values` has the row as it was"
        " delivered, and `surplus` any values beyond the header. Personal values are withheld unless you add"
        " `--show-pii`.",
    ),
    "review": Output(
        {"open": [str], "verdicts": dict[str, int], "false_positive_rate": float | None},
        "`open` has the ids of the rows that wait for a verdict.",
    ),
    "diff": Output(
        {"changes": [{name: keys_of(Edit)[name] for name in ("object", "change", "effect", "outcome")}]},
        "`outcome` says what happens to stored data, or why the change is refused.",
    ),
    "rebuild": Output(RebuildResult, "`kept` gives, for each replaced table, the name of the copy with its old rows."),
    "coverage": Output(
        {"dedup": [Coverage]},
        "`as_of` is the time up to which the view is complete, and `rows_behind` counts the newer raw rows.",
    ),
    "lint": Output({"violations": [Violation]}, "`severity` is `error` or `warning`."),
}


def expanded(shape: Any) -> Any:
    """Return the shape as dicts and lists, with words for the types. Any name may stand for the key `NAME`."""
    origin, arguments = get_origin(shape), get_args(shape)
    if is_dataclass(shape):
        return expanded(keys_of(shape))
    if isinstance(shape, dict):
        return {key: expanded(inner) for key, inner in shape.items()}
    if isinstance(shape, list):
        return [expanded(shape[0])]
    if origin in (list, tuple):
        return [expanded(inner) for inner in arguments if inner is not ...]
    if origin is dict:
        return {"NAME": expanded(arguments[1])}
    if origin is Literal:
        return " or ".join(f'"{word}"' for word in arguments)
    if origin in (Union, UnionType):
        return " or ".join(map(expanded, arguments))
    return _WORDS[shape]


def outline(shape: Any, margin: str = "") -> str:
    """Lay an expanded shape out as JSON is, with an object on one line if it is short."""
    if isinstance(shape, list):
        return f"[{', '.join(outline(inner, margin) for inner in shape)}]"
    if not isinstance(shape, dict):
        return str(shape)
    members = list(_members(shape, margin + "  "))
    short = f"{{{', '.join(members)}}}"
    if len(short) <= 60 and "\n" not in short:
        return short
    return "{\n" + ",\n".join(f"{margin}  {member}" for member in members) + f"\n{margin}}}"


def _members(shape: dict[str, Any], margin: str) -> Iterator[str]:
    for key, inner in shape.items():
        yield (key if key == "NAME" else f'"{key}"') + f": {outline(inner, margin)}"
