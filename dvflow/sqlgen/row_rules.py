"""The rules by which a row is trapped. A reason never quotes a value, since reasons reach logs and alerts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dvflow.model import names
from dvflow.model.business import REVENUE
from dvflow.model.columns import TEXT, TIMESTAMP, Column
from dvflow.model.entities import HubFeed, LinkFeed, NaturalKey, Satellite
from dvflow.model.source import Check, Source
from dvflow.model.vault import HashSettings, SourceModel
from dvflow.sqlgen import change_sql
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.parsing import json_skeleton, parsed
from dvflow.sqlgen.recipe import Recipe, family_key_text, folds_case

UNKNOWN_KEY = "E_UNKNOWN_KEY"
UNKNOWN_VALUE = "E_UNKNOWN_VALUE"
_HAS_KEY = "COALESCE(dv_row_kind, '') <> 'truncation'"


@dataclass(frozen=True)
class RowRule:
    """A row for which the SQL condition `broken_when` holds is trapped, with this `code` and `reason`.

    With a `look_up`, that must hold too. It is an IN with a subquery, which Snowflake allows only in WHERE.
    """

    code: str
    reason: str
    broken_when: str
    doubts_time: bool = False  # a row that breaks it has no applied timestamp that could be trusted
    look_up: str | None = None
    misfit: Column | None = None  # the column whose text is not of its type, and may show why

    def only_if(self, condition: str) -> RowRule:
        """The same rule for the rows that meet the condition. It is not even computed for the others."""
        return replace(self, broken_when=f"CASE WHEN {condition} THEN ({self.broken_when}) ELSE FALSE END")


@dataclass(frozen=True)
class Conflict:
    """The rule that rows with the same `key` and applied timestamp have the same `state`.

    Both are SQL expressions. Grouping by `parts` gives the same groups as `key`, at less cost.
    """

    name: str
    parts: list[str]
    reason: str
    key: str
    state: str
    code: str = "E_CONFLICT"
    forbids_repeats: bool = False  # even equal rows break it


def null_key_rules(recipe: Recipe, satellites: Iterable[Satellite]) -> Iterator[RowRule]:
    """The rules that trap a row in which a key that the satellites require is empty."""
    feeds: dict[tuple[Column, ...], HubFeed | LinkFeed] = {}
    for satellite in satellites:
        feeds |= {feed.columns: feed for feed in satellite.required_keys if not feed.array}
        if recipe.settings.recipe == "datavault4dbt" and not satellite.feed.unravelled:  # it would be the ghost's key
            feeds.setdefault(satellite.feed.key_columns, satellite.feed)
    for columns, feed in feeds.items():
        all_null = " AND ".join(f"{recipe.dialect.quote(column.name)} IS NULL" for column in columns)
        yield RowRule("E_NULL_KEY", f"The key of {feed.parent.table} ({_listed(columns)}) is empty", all_null)


def unhashable_key_rules(recipe: Recipe, model: SourceModel) -> Iterator[RowRule]:
    """The rules that trap a key whose hash on this engine might differ from its hash on the others."""
    keys: list[tuple[Column, str]] = []
    if not recipe.settings.is_peer:
        keys += [(column, "standard") for feed in model.link_feeds for column in feed.identity]
        keys += [(column, feed.treatment) for feed in model.hub_feeds for column in (feed.array or feed).columns]
    keys += [(column, feed.treatment) for feed in model.reference_feeds for column in feed.columns]
    for column, treatment in dict.fromkeys(keys):
        is_folded = column.type.name in ("text", "json") and folds_case(treatment)
        condition = recipe.dialect.unhashable_key(recipe.dialect.quote(column.name), is_composed=treatment == "nfc")
        if condition and is_folded:
            reason = f"{column.name} has a letter that this engine may not normalise as other engines do"
            yield RowRule("E_UNHASHABLE_KEY", reason, condition)


def key_array_faults(dialect: Dialect, model: SourceModel) -> Iterator[tuple[Column, str, str]]:
    """Yields each column with a JSON array of keys, what it must hold, and the condition under which it does not.

    Engines spell a nested value or a fraction in different ways, so neither can be a key.
    """
    element = "(-?[0-9]{1,18}|null)"
    arrays = dict.fromkeys(feed.array for feed in model.hub_feeds if feed.array and feed.array.kind == "json")
    for array in arrays:
        column = array.columns[0]
        skeleton = json_skeleton(dialect, dialect.quote(column.name))
        is_flat = dialect.matches(skeleton, f"\\[({element}(,{element})*)?\\]")
        yield column, "an array of texts and whole numbers", f"NOT {is_flat}"


def array_rules(dialect: Dialect, model: SourceModel) -> Iterator[RowRule]:
    for column, expected, condition in key_array_faults(dialect, model):
        yield RowRule("E_TYPE", f"{column.name} is not {expected}", condition)


def check_rules(dialect: Dialect, model: SourceModel) -> Iterator[RowRule]:
    """A rule for each of the source's `checks`."""
    for check in model.source.checks:
        if check.kind == "unique" and model.source.arrives_in_pieces:
            continue  # `unique_conflicts` has it
        tests_time = check.kind != "unique" and check.columns == (model.source.applied_column,)
        rule = RowRule(check.code, check.reason, _broken_when(dialect, check), tests_time)
        yield _where_stated(dialect, model.source, rule, check.columns)


def _where_stated(dialect: Dialect, source: Source, rule: RowRule, columns: Sequence[Column]) -> RowRule:
    """Limits a rule to the rows that state these columns. A deletion states only a few, and a marker states nothing."""
    for column in columns:
        if column.unchanged_marker:
            rule = rule.only_if(f"NOT {change_sql.is_unchanged(dialect, column)}")
    if not source.has_row_kinds:
        return rule
    if not columns or not {column.name for column in columns} <= change_sql.stated_by_deletions(source):
        return rule.only_if(change_sql.IS_ORDINARY)
    has_key_column = any(column in source.key for column in columns)
    return rule.only_if(_HAS_KEY) if has_key_column else rule


def row_key_rules(dialect: Dialect, source: Source) -> Iterator[RowRule]:
    if source.key:
        is_empty = f"{change_sql.row_key(dialect, source.key)} IS NULL"
        yield RowRule("E_NULL_KEY", f"The row's key ({_listed(source.key)}) is empty", is_empty).only_if(_HAS_KEY)


def stated_time(dialect: Dialect, column: Column, timezone: str) -> str:
    """A date or timestamp column in UTC. A date begins at midnight in the source's zone."""
    value = dialect.cast(dialect.quote(column.name), TIMESTAMP)
    return value if column.type == TIMESTAMP else dialect.from_zone(value, timezone)


def date_rules(dialect: Dialect, model: SourceModel) -> Iterator[RowRule]:
    """The rules that trap a relationship which ends before it starts."""
    for dates in dict.fromkeys(satellite.stated_dates for satellite in model.active_satellites):
        if len(dates) == 2:
            start, end = (stated_time(dialect, column, model.source.timezone) for column in dates)
            yield RowRule("E_RANGE", f"{dates[1].name} is before {dates[0].name}", f"{end} < {start}")


def repeat_rules(dialect: Dialect, model: SourceModel, accepted: str) -> Iterator[RowRule]:
    """The rules that keep a resubmitted row unique among the `accepted` rows of its delivery."""
    for check in model.source.checks:
        if check.kind != "unique" or model.source.arrives_in_pieces:
            continue
        listed = ", ".join(dialect.quote(column.name) for column in check.columns)
        has_values = " AND ".join(f"{dialect.quote(column.name)} IS NOT NULL" for column in check.columns)
        is_repeat = f"({listed}) IN (SELECT {listed} FROM {accepted} AND {has_values})"
        yield RowRule(check.code, check.reason, has_values, look_up=is_repeat)


def unique_conflicts(recipe: Recipe, model: SourceModel) -> Iterator[Conflict]:
    """Where rows arrive in pieces, a `unique` check is judged as a conflict is, among the rows of one time."""
    for check in model.source.checks:
        if check.kind == "unique" and model.source.arrives_in_pieces:
            columns = [recipe.dialect.quote(column.name) for column in check.columns]
            has_values = " AND ".join(f"{column} IS NOT NULL" for column in columns)
            if model.source.has_row_kinds:
                has_values += f" AND {change_sql.IS_ORDINARY}"
            key = f"CASE WHEN {has_values} THEN {recipe.diff_input(recipe.operands(check.columns))} END"
            state = "COALESCE(dv_row_number, 0)"
            yield Conflict(f"unique {check.code}", [key], check.reason, key, state, check.code, forbids_repeats=True)


def unknown_key_rules(recipe: Recipe, model: SourceModel) -> Iterator[RowRule]:
    """The rules that trap a row for review when its key is not yet in the hub."""
    dialect = recipe.dialect
    review = model.source.review
    if not review:
        return
    for feed in model.hub_feeds:
        if feed.hub.name not in review.hubs:
            continue
        known = f"SELECT {dialect.quote(feed.hub.hashkey)} FROM {dialect.relation(names.vault_table(model, feed.hub))}"
        has_key = " OR ".join(f"{dialect.quote(column.name)} IS NOT NULL" for column in feed.columns)
        reason = f"{feed.hub.table} does not know the key ({_listed(feed.columns)})"
        yield RowRule(UNKNOWN_KEY, reason, has_key, look_up=f"{recipe.hashkey(feed)} NOT IN ({known})")


def _broken_when(dialect: Dialect, check: Check) -> str:
    if check.kind == "rule":
        return f"NOT ({check.arguments[0]}\n)"  # the line break ends a comment at the end of the rule
    columns = [dialect.quote(column.name) for column in check.columns]
    if check.kind == "revenue":
        event_column, json_column = columns
        is_event = f"{event_column} = {dialect.literal(check.arguments[0])}"
        amount = dialect.json_text(dialect.json_value(json_column), check.arguments[1:])
        return f"{is_event} AND {amount} IS NOT NULL AND {parsed(dialect, amount, REVENUE)} IS NULL"
    if check.kind == "unique":
        has_values = " AND ".join(f"{column} IS NOT NULL" for column in columns)
        return f"{has_values} AND COUNT(*) OVER (PARTITION BY {', '.join(columns)}) > 1"
    (column,) = columns
    column_type = check.columns[0].type
    if check.kind == "not_null":
        return f"{column} IS NULL"
    if check.kind == "pattern":
        return f"NOT {dialect.matches(column, check.arguments[0])}"
    values = ", ".join(dialect.cast(dialect.literal(argument), column_type) for argument in check.arguments)
    if check.kind == "accepted_values":
        value = dialect.trim(column) if column_type.name == "text" else column
        return f"{value} NOT IN ({values})"
    operator = "<" if check.kind == "min" else ">"
    return f"{column} {operator} {values}"


def family_key_rules(dialect: Dialect, model: SourceModel) -> Iterator[RowRule]:
    """The rule that traps a row whose key for persistent staging is empty, if the source has such a key."""
    if family := model.source.family:
        all_null = " AND ".join(f"{dialect.quote(column.name)} IS NULL" for column in family.key)
        yield RowRule("E_NULL_KEY", f"The key of persistent staging ({_listed(family.key)}) is empty", all_null)


def family_conflicts(recipe: Recipe, model: SourceModel) -> Iterator[Conflict]:
    if family := model.source.family:
        key = family_key_text(recipe, family, [family.key])
        state = _state(recipe, [column for column in model.source.columns if column not in family.key])
        reason = "Another row has the same key and applied timestamp, and differs for persistent staging"
        yield Conflict("persistent_staging", [key], reason, key, state)


def key_name(feed: HubFeed | LinkFeed, child_key: Iterable[Column] = ()) -> str:
    """The name by which the ledger records a key that a delivery does not repeat. It is part of the stored format."""
    return " ".join([feed.staged_hashkey, *(column.name for column in child_key)])


def _key_parts(recipe: Recipe, feed: HubFeed | LinkFeed, child: str | None) -> list[str]:
    if (
        isinstance(feed, LinkFeed)
        or isinstance(feed.hub, NaturalKey)
        or len(feed.columns) > 1
        or recipe.settings.is_peer
    ):
        parts = [recipe.key_input(feed)]
    elif feed.columns[0].type.name == "integer":
        parts = [f"COALESCE({recipe.dialect.quote(feed.columns[0].name)}, -1)"]
    else:
        parts = [recipe.key_part(feed.columns[0], feed.treatment)]
    return [*parts, child] if child else parts


def _child_text(recipe: Recipe, satellite: Satellite, mapped: Mapped | None) -> str | None:
    """The child key as it is hashed. In a column that has become text, 7 and 007 are still one key."""
    columns = satellite.child_key
    if mapped and any(column.name in mapped.narrower_types for column in columns):
        return recipe.diff_input(mapped.hashed(recipe.dialect, satellite.source, columns))
    return recipe.diff_input(recipe.operands(columns)) if columns else None


def conflicts(
    recipe: Recipe, satellites: Iterable[Satellite], unmapped: Collection[str] = (), mapped: Mapped | None = None
) -> Iterator[Conflict]:
    """Yields one conflict for each distinct key, however many satellites share it. `unmapped` columns may differ."""
    by_key = defaultdict(list)
    for satellite in satellites:
        if satellite.can_conflict and satellite.attributes:
            by_key[satellite.feed.staged_hashkey, satellite.child_key].append(satellite)
    for (_, child_key), sharing in by_key.items():
        feed = sharing[0].feed
        key = recipe.key_input(feed)
        if child := _child_text(recipe, sharing[0], mapped):
            key += f" || '|;' || {child}"
        attributes = list(dict.fromkeys(column for satellite in sharing for column in satellite.attributes))
        tables = ", ".join(satellite.table for satellite in sharing)
        reason = f"Another row has the same key and applied timestamp, and differs for {tables}"
        parts = _key_parts(recipe, feed, child)
        if feed.source.has_row_kinds:
            key = f"CASE WHEN {change_sql.IS_ORDINARY} THEN {key} END"
        yield Conflict(key_name(feed, child_key), parts, reason, key, _state(recipe, attributes, unmapped))


def row_key_conflicts(dialect: Dialect, model: SourceModel, unmapped: Collection[str] = ()) -> Iterator[Conflict]:
    """One row of the source has one state at a time. Columns that the vault does not use may differ."""
    source = model.source
    if not source.key:
        return
    used = {*model.key_columns}
    for satellite in model.satellites:
        used.update(satellite.payload, satellite.stated_dates)
    state = _state(Recipe(dialect, HashSettings()), [column for column in source.columns if column in used], unmapped)
    state = dialect.bytewise(f"(CASE WHEN {change_sql.IS_ORDINARY} THEN 'row ' || {state} ELSE 'gone' END)")
    key = f"CASE WHEN {_HAS_KEY} THEN {change_sql.row_key(dialect, source.key)} END"
    reason = f"Another row has the same key ({_listed(source.key)}) and applied timestamp, and differs"
    if not source.order_by:
        reason += ". 'order_by' can say which is the later"
    yield Conflict("row key", [key], reason, key, state)


def _state(recipe: Recipe, columns: Sequence[Column], unmapped: Collection[str] = ()) -> str:
    operands = change_sql.as_stated(recipe.dialect, (column for column in columns if column.name not in unmapped))
    return recipe.dialect.bytewise(f"({recipe.diff_input(operands or [(recipe.dialect.literal(''), TEXT)])})")


def _listed(columns: Iterable[Column]) -> str:
    return ", ".join(column.name for column in columns)
