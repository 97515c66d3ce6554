"""Why a row is trapped. A reason never quotes a value, since reasons reach logs and alerts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dvflow.model.columns import Column
from dvflow.model.entities import Satellite
from dvflow.model.vault import Flow
from dvflow.render.recipe import Recipe


@dataclass(frozen=True)
class RowRule:
    code: str
    reason: str
    broken_when: str


@dataclass(frozen=True)
class Conflict:
    """Rows with one `key` must have one `state`."""

    reason: str
    key: str
    state: str
    code: str = "E_CONFLICT"


def null_key_rules(recipe: Recipe, satellites: Iterable[Satellite]) -> Iterator[RowRule]:
    feeds = {feed.columns: feed for satellite in satellites for feed in satellite.required_keys}
    for columns, feed in feeds.items():
        all_null = " AND ".join(f"{recipe.dialect.quote(column.name)} IS NULL" for column in columns)
        yield RowRule("E_NULL_KEY", f"The key of {feed.hub.table} ({_listed(columns)}) is empty", all_null)


def unhashable_key_rules(recipe: Recipe, flow: Flow) -> Iterator[RowRule]:
    for column in flow.key_columns:
        condition = recipe.dialect.unhashable_key(recipe.dialect.quote(column.name))
        if condition and column.type.name == "text":
            reason = f"{column.name} has a letter that this engine may not upper-case as other engines do"
            yield RowRule("E_UNHASHABLE_KEY", reason, condition)


def check_rules(flow: Flow) -> Iterator[RowRule]:
    for check in flow.source.checks:
        # The line break ends a comment at the end of the rule.
        yield RowRule(check.code, check.reason, f"NOT ({check.rule}\n)")


def conflicts(recipe: Recipe, satellites: Iterable[Satellite]) -> Iterator[Conflict]:
    """One per distinct key, however many satellites share it."""
    by_key = defaultdict(list)
    for satellite in satellites:
        if satellite.can_conflict and satellite.attributes:
            by_key[satellite.feed.staged_hashkey, satellite.child_key].append(satellite)
    for (_, child_key), sharing in by_key.items():
        key = recipe.key_input(sharing[0].feed)
        if child_key:
            key += f" || '|;' || {recipe.diff_input(recipe.operands(child_key))}"
        attributes = list(dict.fromkeys(column for satellite in sharing for column in satellite.attributes))
        tables = ", ".join(satellite.table for satellite in sharing)
        reason = f"Another row of this delivery has the same key and applied timestamp, and differs for {tables}"
        yield Conflict(reason, key, recipe.dialect.bytewise(f"({recipe.diff_input(recipe.operands(attributes))})"))


def _listed(columns: Iterable[Column]) -> str:
    return ", ".join(column.name for column in columns)
