"""Chooses the columns that identify a sample's rows.

Many columns are unique in a small sample. So each column gets a cost, which is low if its name and its values are
those of a key, and the cheapest set of columns that is unique wins.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import combinations, islice

from dvflow.scaffold import naming
from dvflow.scaffold.sample import Columns, Sample, SampleColumn, listed
from dvflow.wording import counted

_OWN_KEY = 0.5  # id, or order_no in orders
_SEQUENCE = 0.6  # line_no, which is never a key alone
_ANY_KEY = 1.0  # sku
_OTHERS_KEY = 1.2  # customer_id in orders
_FIRST_COLUMN = 1.8
_DATE = 2.6
_UNNAMED = 4.0
_LABEL = 4.5  # name
_VERSIONS = 1.0  # the cost of a time of change, with which a key may repeat

_MOST_WORDS = 3.5  # more are free text
_COLUMNS_COMBINED = 10
_MOST_PARTS = 4
_KEYS_TRIED = 80
_FEW_ROWS = 20
_FAULTY_SHARE = 0.02


def can_identify(column: SampleColumn) -> bool:
    """Whether the column could be part of a key at all. Free text and measures cannot."""
    is_named = naming.is_key_name(column.name)
    is_free_text = naming.is_free_text_name(column.name) or (column.words > _MOST_WORDS and not is_named)
    is_decimal_key = column.type.name == "decimal" and is_named and column.span > 0
    has_key_type = column.type.name in ("text", "integer", "date", "timestamp") or is_decimal_key
    return has_key_type and not is_free_text and not naming.is_measure_name(column.name)


def propose_key(sample: Sample, other_entities: Collection[str]) -> None:
    costs = _costs(sample, other_entities)
    time = None if sample.versioned_by else time_of_change(sample)
    for key, versioned_by in islice(_candidates(sample, costs, time), _KEYS_TRIED):
        columns = (*key, *versioned_by)
        conflicts = sample.count_conflicts(columns)
        faulty = conflicts + max(column.nulls for column in key)
        # A few bad rows do not outweigh a name such as order_no in orders, unless another column explains them.
        is_own_key = [costs[column] for column in key] == [_OWN_KEY]
        may_be_explained = (time and not versioned_by) or _SEQUENCE in costs.values()
        tolerated = 0.0
        if is_own_key and not (conflicts and may_be_explained):
            tolerated = max(_FAULTY_SHARE * sample.rows, 1)
        if faulty > tolerated:
            continue
        if not conflicts and sample.is_unique_in_full and not sample.is_unique_in_full(columns):
            continue
        sample.key, sample.versioned_by, sample.is_key_unique = key, versioned_by, True
        sample.key_reason = _reason(sample, costs)
        if faulty:
            sample.doubts.append(f"{faulty:,} of the rows lack {listed(key)} or repeat it, and will be trapped.")
        elif min(costs[column] for column in key) >= _FIRST_COLUMN:
            sample.doubts.append(f"The key {listed(key)} is a guess from the values alone, as no name suggests one.")
        return
    _fall_back(sample, costs)


def time_of_change(sample: Sample) -> SampleColumn | None:
    """Return the column that most likely says when its row was true."""
    if "deleted_when" in sample.settings:
        return None  # a deletion carries the row's old updated_at
    ranks = {column: naming.when_true_rank(column.name) for column in sample.columns if column.is_time}
    usable = {column: rank for column, rank in ranks.items() if rank is not None and not column.nulls}
    return min(usable, key=usable.__getitem__, default=None)


def _costs(sample: Sample, other_entities: Collection[str]) -> dict[SampleColumn, float]:
    costs = {}
    for place, column in enumerate(sample.own_columns):
        cost = _cost(sample, column, place, other_entities)
        may_be_empty = cost == _OWN_KEY and 2 * column.nulls < sample.rows
        if can_identify(column) and (not column.nulls or may_be_empty):
            costs[column] = cost
    return costs


def _cost(sample: Sample, column: SampleColumn, place: int, other_entities: Collection[str]) -> float:
    name = column.name
    may_repeat = column.distinct < sample.rows or sample.rows < _FEW_ROWS
    if place and naming.is_sequence_name(name) and may_repeat and all(map(str.isdigit, sample.some_values(column))):
        return _SEQUENCE
    if column.is_time:
        return _DATE if column.type.name == "date" or not place else _UNNAMED
    if naming.is_key_name(name):
        is_others = any(naming.is_about(name, entity) for entity in other_entities)
        is_own = naming.subject(name) in ("", sample.entity) or (naming.is_about(name, sample.entity) and not is_others)
        if is_own:
            return _OWN_KEY
        return _OTHERS_KEY if is_others else _ANY_KEY
    if naming.is_label_name(name) or column.words > 1.5:
        return _LABEL
    return _UNNAMED if place else _FIRST_COLUMN


def _candidates(
    sample: Sample, costs: dict[SampleColumn, float], time: SampleColumn | None
) -> Iterator[tuple[Columns, Columns]]:
    """Yield keys, the cheapest first, each with the columns that tell its versions apart."""
    cheapest = sorted(costs, key=costs.__getitem__)[:_COLUMNS_COMBINED]
    pool = [column for column in costs if column in cheapest]
    ranked = []
    for size in range(1, _MOST_PARTS + 1):
        for key in combinations(pool, size):
            cost = sum(costs[column] for column in key)
            if _is_sensible(sample, key, costs):
                ranked.append((cost, key, sample.versioned_by))
                if time and time not in key:
                    ranked.append((cost + _VERSIONS, key, (time,)))
    ranked.sort(key=lambda entry: round(entry[0], 1))  # which keeps the columns on the left first
    (rows_of_a_file,) = sample.row(f"SELECT count(*) / greatest(count(DISTINCT file), 1) FROM {sample.table}")
    for _, key, versioned_by in ranked:
        # Rows that are delivered twice are no conflict, so this test leaves much room.
        if 3 * math.prod(max(column.distinct, 1) for column in (*key, *versioned_by)) >= rows_of_a_file:
            yield key, versioned_by


def _is_sensible(sample: Sample, key: Columns, costs: dict[SampleColumn, float]) -> bool:
    first, *others = key
    # Where id repeats, a name that happens to be unique does not make the rows different things.
    has_own_key = _OWN_KEY in costs.values()
    if has_own_key and (any(costs[column] == _LABEL for column in key) or (costs[first] == _UNNAMED and not others)):
        return False
    if others:
        return not any(costs[column] == _UNNAMED and _is_scattered(sample, column) for column in key)
    if costs[first] == _SEQUENCE or (costs[first] == _UNNAMED and _is_scattered(sample, first)):
        return False
    if costs[first] == _OWN_KEY:
        return True
    # In a short sample every order may have one line, and in a feed the log position makes anything unique.
    proves_little = sample.rows < _FEW_ROWS or bool(sample.versioned_by)
    partners = [cost for column, cost in costs.items() if column is not first]
    needs_partner = _SEQUENCE in partners or (costs[first] == _OTHERS_KEY and _OTHERS_KEY in partners)
    return not (proves_little and needs_partner)


def _is_scattered(sample: Sample, column: SampleColumn) -> bool:
    """Whether a number with no telling name may be a measure: nearly unique, but only since its range is wide."""
    is_nearly_unique = 2 * column.distinct > sample.rows
    return is_nearly_unique and column.span > 2 * column.distinct and column.distinct**2 < 10 * column.span


def _reason(sample: Sample, costs: dict[SampleColumn, float]) -> str:
    key = sample.key
    if not sample.rows:
        return f"{listed(key)} is a guess from the names, as the sample has no rows."
    together = f" with {listed(sample.versioned_by)}" if sample.versioned_by and not sample.tool else ""
    where = f"each of the {len(sample.file_names):,} files" if len(sample.file_names) > 1 else rows_phrase(sample)
    reason = f"{listed(key)} {'are' if len(key) > 1 else 'is'} unique{together} in {where}."
    if sample.tool and sample.versioned_by:
        reason = f"{listed(key)} is a guess, as the rows of a feed repeat their key."
    rivals = [one for one in costs if one not in key and costs[one] <= _OTHERS_KEY and one.distinct == sample.rows]
    if rivals and sample.rows >= _FEW_ROWS:
        reason += f" So is {listed(rivals)}."
    return reason


def rows_phrase(sample: Sample) -> str:
    return f"{'the first ' if sample.is_partial else ''}{counted(sample.rows, 'row')}"


def _fall_back(sample: Sample, costs: dict[SampleColumn, float]) -> None:
    usable = [column for column in costs if costs[column] != _SEQUENCE and not column.is_time]
    if usable:
        sample.key = (min(usable, key=costs.__getitem__),)
        sample.key_reason = f"{listed(sample.key)} is a guess, and repeats in the sample."
        sample.doubts.append(f"Nothing that could be a key is unique, so each {listed(sample.key)} has a set of rows.")
    else:
        sample.doubts.append("No column could be a key, so the rows land but feed no hub. Add a hub by hand.")
