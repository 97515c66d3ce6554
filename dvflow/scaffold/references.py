"""Finds the columns that hold another source's keys.

Values alone prove little, since small whole numbers occur in every key. So a name that points to the other source needs
only some values in common, and any other name needs values that chance does not explain.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dvflow.scaffold import naming
from dvflow.scaffold.keys import can_identify
from dvflow.scaffold.sample import Columns, Sample, SampleColumn, listed

_POINTS_TO_ITS_OWN_KIND = re.compile(
    r"parent|manager|mgr|supervisor|boss|reports_?to|referr|previous|predecessor|successor|replace|reply_to"
)
_SOME = 0.3
_NEARLY_ALL = 0.95
_CHANCE = 1e-6
_LEAST_CODES = 3
_LEAST_NUMBERS = 10


@dataclass(frozen=True)
class Reference:
    """`columns` hold keys of `target`.

    Where they could hold those of several, the greater `strength` wins. It says whether their name points to the
    target, whether it spells the target out, and how well the values agree.
    """

    columns: Columns
    target: Sample
    strength: tuple[bool, bool, float]
    why: str

    @property
    def is_named(self) -> bool:
        return self.strength[0]


def find_references(
    sample: Sample, targets: Sequence[Sample], *, only_key: bool = False
) -> tuple[list[Reference], list[str]]:
    """Return the references to these sources' keys, in the order of the columns, and the doubts about others."""
    references: list[Reference] = []
    doubts = []
    for target in (target for target in targets if len(target.key) > 1 and target is not sample):
        columns = tuple(filter(None, (_namesake(sample, part) for part in target.key)))
        if len(columns) == len(target.key) and (reference := _by_name(sample, columns, target)):
            references.append(reference)
    single_keys = [target for target in targets if len(target.key) == 1 and not target.key[0].is_time]
    for column in sample.key if only_key else sample.own_columns:
        if not can_identify(column) or column.is_time or naming.is_sequence_name(column.name):
            continue
        found = [reference for target in single_keys if (reference := _reference(sample, column, target))]
        found.sort(key=lambda reference: reference.strength, reverse=True)
        named = [target.name for target in single_keys if target is not sample and _is_named(column, target)]
        if len(found) > 1 and found[0].strength == found[1].strength and not found[0].is_named:
            doubts.append(
                f"{column.name} has no link: it may hold keys of {found[0].target.name} or {found[1].target.name}."
            )
        elif found:
            references.append(found[0])
        elif named and naming.is_key_name(column.name) and sample.key != (column,):
            doubts.append(f"{column.name} has no link, since its values are not among the keys of {named[0]}.")
    return sorted(references, key=lambda reference: sample.columns.index(reference.columns[0])), doubts


def _namesake(sample: Sample, part: SampleColumn) -> SampleColumn | None:
    wanted = naming.without_prefix(part.name)
    return next((column for column in sample.own_columns if naming.without_prefix(column.name) == wanted), None)


def _reference(sample: Sample, column: SampleColumn, target: Sample) -> Reference | None:
    if column in target.key:
        return None
    if target is sample:
        # In a table of customers, customer_no beside the key is a second key, and no reference.
        is_second_key = column.distinct == sample.rows or naming.subject(column.name) == sample.entity
        is_named = bool(_POINTS_TO_ITS_OWN_KIND.search(column.name)) or (
            _is_named(column, target) and not is_second_key
        )
    else:
        is_named = _is_named(column, target)
    return _by_name(sample, (column,), target) if is_named else _by_values(sample, column, target)


def _is_named(column: SampleColumn, target: Sample) -> bool:
    """Whether the column is named after the target or its key. A name such as `id` points to nothing."""
    key_name = naming.without_prefix(target.key[0].name)
    has_its_name = f"_{column.name}".endswith(f"_{key_name}") and naming.is_key_name(key_name)
    return bool(has_its_name and naming.subject(key_name)) or naming.is_about(column.name, target.entity)


def _by_name(sample: Sample, columns: Columns, target: Sample) -> Reference | None:
    count, found = _overlap(sample, columns, target)
    share = found / count if count else 0
    is_exact = naming.subject(columns[0].name).endswith(target.entity)
    why = f"The name suggests it, and {target.name} has {_share_phrase(found, count)} in {listed(columns)}."
    if share >= _SOME:
        return Reference(columns, target, (True, is_exact, share), why)
    if not all(naming.is_key_name(column.name) for column in columns):
        return None
    # Where either sample is short of rows, the values cannot speak against the name.
    is_alike = all(bool(ours.span) == bool(theirs.span) for ours, theirs in zip(columns, target.key, strict=True))
    if not count or not target.rows or (is_alike and (target.is_partial or found)):
        return Reference(columns, target, (True, is_exact, share), why)
    return None


def _by_values(sample: Sample, column: SampleColumn, target: Sample) -> Reference | None:
    (key,) = target.key
    is_own_key = sample.key == (column,)
    if (
        bool(column.span) != bool(key.span)
        or column.distinct < _LEAST_CODES
        or _NEARLY_ALL * column.distinct > key.distinct
    ):
        return None
    if column.span and (is_own_key or not _is_beyond_chance(sample, column, target)):
        return None
    count, found = _overlap(sample, (column,), target)
    if found < _NEARLY_ALL * count:
        return None
    why = f"A guess from the values alone: {target.name} has {_share_phrase(found, count)} in {column.name}."
    return Reference((column,), target, (False, False, count / key.distinct), why)


def _is_beyond_chance(sample: Sample, column: SampleColumn, target: Sample) -> bool:
    """Whether it would mean something if the key had all of the column's whole numbers."""
    (key,) = target.key
    (keys_in_range,) = target.row(
        f"SELECT count(DISTINCT {key.sql}) FROM {target.table}"
        f" WHERE CAST({key.sql} AS BIGINT) BETWEEN {column.least} AND {column.greatest}"
    )
    if keys_in_range < _NEARLY_ALL * column.distinct:
        return False
    if (keys_in_range / column.span) ** (column.distinct - 2) < _CHANCE:
        return True  # the key has gaps, and the column would miss them all
    # A key without gaps has any number. Then the column must repeat, and span the key from end to end.
    repeats = column.distinct < sample.rows - column.nulls
    spans_it = column.span >= 0.9 * key.span
    starts_high = (key.least or 0) >= 100
    names_another = naming.is_key_name(column.name) and target is sample
    return (
        repeats
        and spans_it
        and not names_another
        and column.distinct >= (_LEAST_CODES if starts_high else _LEAST_NUMBERS)
    )


def _overlap(sample: Sample, columns: Columns, target: Sample) -> tuple[int, int]:
    """Return the number of distinct values in the columns, and how many of them are keys of the target."""

    def values(source: Sample, parts: Columns) -> str:
        filled = " AND ".join(f"{part.sql} NOTNULL" for part in parts)
        value = ", ".join(f"upper({part.sql})" for part in parts)
        return f"SELECT DISTINCT hash({value}) AS value FROM {source.table} WHERE {filled}"

    is_key = f"value IN ({values(target, target.key)})"
    count, found = sample.row(f"SELECT count(*), coalesce(count_if({is_key}), 0) FROM ({values(sample, columns)})")
    return count, found


def _share_phrase(found: int, count: int) -> str:
    if not count:
        return "no values to compare with those"
    return f"all {count:,} values" if found == count > 1 else f"{found:,} of the {count:,} values"
