"""Finds the columns that an edit has renamed, and carries what is known of them over to their new names."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from dvflow.ledger.deployments import Definition, Facts
from dvflow.model.columns import header_key, header_key_with_signs
from dvflow.model.source import Source

T = TypeVar("T")
# The facts whose values are the names of a source's columns.
_NAMING_FACTS = (
    *("applied_column", "order_by", "key", "previous_key", "key_columns"),
    *("sequence", "child_key", "start_date", "end_date"),
)


def renamed_columns(source: Source, deployed: Definition) -> dict[str, str]:
    """By its old name, the new name of each column that is gone from the manifest, and is a new column's alias."""
    declared = {column.name for column in source.columns}
    gone = {header_key_with_signs(name): name for name in deployed.columns_from if name not in declared}
    renamed: dict[str, str] = {}
    for column in source.columns:
        if column.name not in deployed.columns_from:
            spellings = map(header_key_with_signs, (column.name, *column.aliases))
            if old := next((gone[spelling] for spelling in spellings if spelling in gone), None):
                renamed.setdefault(old, column.name)
    return renamed


def with_new_names(deployed: Definition, renamed: Mapping[str, str]) -> Definition:
    """The definition as it would be if the columns had always had their new names."""
    if not renamed:
        return deployed

    def name(old: Any) -> Any:
        return [*map(name, old)] if isinstance(old, list) else renamed.get(old, old)

    def code(text: str) -> str:
        kind, _, column = text.partition(":")
        return f"{kind}:{name(column)}" if kind in ("column", "expression", "unchanged_marker") else text

    def keyed(by_column: Mapping[str, T]) -> dict[str, T]:
        return {name(column): value for column, value in by_column.items()}

    def facts(old: Facts) -> Facts:
        new = {fact: name(value) if fact in _NAMING_FACTS else value for fact, value in old.items()}
        if "array" in old:
            new["array"] = [
                array | {"columns": ", ".join(name(array["columns"].split(", ")))} for array in old["array"]
            ]
        return new

    def key_input(text: str) -> str:
        return json.dumps(facts(json.loads(text)), sort_keys=True) if text.startswith("{") else text

    former_names = keyed(deployed.former_names)
    for old, new in renamed.items():
        former_names[new] = [*former_names.get(new, []), old]
    return replace(
        deployed,
        fixed={code(subject): facts(old) for subject, old in deployed.fixed.items() if not _is_new(subject, renamed)},
        payloads={table: name(payload) for table, payload in deployed.payloads.items()},
        inputs={unit_id: [*map(key_input, inputs)] for unit_id, inputs in deployed.inputs.items()},
        attributes_from={table: keyed(added) for table, added in deployed.attributes_from.items()},
        columns_from=keyed(deployed.columns_from),
        aliases_from=deployed.aliases_from | {header_key(old): deployed.columns_from[old] for old in renamed},
        row_sql={code(subject): text for subject, text in deployed.row_sql.items()},
        narrower_types=keyed(deployed.narrower_types),
        former_names=former_names,
        personal=deployed.personal and tuple(map(name, deployed.personal)),
    )


def _is_new(subject: str, renamed: Mapping[str, str]) -> bool:
    """Whether it is about an earlier column that had one of the new names."""
    return subject.startswith("column:") and subject.removeprefix("column:") in renamed.values()
