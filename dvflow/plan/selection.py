"""dbt-style selectors: `name`, `+name`, `name+`, `kind:`, `source:`, `tag:`, `a,b` (both) and `a b` (either)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from dvflow.errors import UsageError, did_you_mean
from dvflow.plan.units import Unit, unit_kinds

Selectors = str | Sequence[str] | None


def select_units(units: Sequence[Unit], select: Selectors = None, exclude: Selectors = None) -> tuple[Unit, ...]:
    """Return the units that match `select` and do not match `exclude`. Without `select`, every unit matches."""
    if not select and not exclude:
        return tuple(units)
    chosen = _match_any(units, select) if select else {unit.id for unit in units}
    return only_units(units, chosen - _match_any(units, exclude))


def only_units(units: Sequence[Unit], chosen: set[str]) -> tuple[Unit, ...]:
    """Keep the units whose ids are `chosen`.

    A unit that depended on one that is left out depends on that one's nearest chosen ancestors instead.
    """
    nearest_chosen: dict[str, tuple[str, ...]] = {}
    for unit in units:
        ancestors: list[str] = []
        for parent in unit.depends_on:
            ancestors += [parent] if parent in chosen else nearest_chosen[parent]
        nearest_chosen[unit.id] = tuple(dict.fromkeys(ancestors))
    return tuple(replace(unit, depends_on=nearest_chosen[unit.id]) for unit in units if unit.id in chosen)


def units_after(units: Sequence[Unit], unit_id: str) -> set[str]:
    """Return the ids of the units to run after `unit_id` has new data.

    They are that unit, the rules and marts that depend on no unit, and everything downstream of those.
    """
    start = {unit_id, *(unit.id for unit in units if unit.is_derived and not unit.depends_on)}
    return start | _dependants(units, start)


def _match_any(units: Sequence[Unit], selectors: Selectors) -> set[str]:
    text = selectors if isinstance(selectors, str) else " ".join(selectors or ())
    matched: set[str] = set()
    for selector in text.split():
        matched |= set.intersection(*(_match(units, term) for term in selector.split(",")))
    return matched


def _match(units: Sequence[Unit], term: str) -> set[str]:
    named = _named(units, term.removeprefix("+").removesuffix("+"))
    matched = set(named)
    if term.startswith("+"):
        matched |= reachable(named, {unit.id: unit.depends_on for unit in units})
    if term.endswith("+"):
        matched |= _dependants(units, named)
    return matched


def _dependants(units: Sequence[Unit], ids: Iterable[str]) -> set[str]:
    children = defaultdict(list)
    for unit in units:
        for parent in unit.depends_on:
            children[parent].append(unit.id)
    return reachable(ids, children)


def _named(units: Sequence[Unit], pattern: str) -> set[str]:
    """Return the ids of the units that a name, a `kind:`, a `source:` or a `tag:` matches. Each may be a glob."""
    method, colon, value = pattern.rpartition(":")
    if not colon:
        spellings = {unit.id: (unit.id, unit.target, *unit.aliases) for unit in units}
    elif method == "kind":
        spellings = {unit.id: (unit.kind,) for unit in units}
    elif method == "source":
        spellings = {unit.id: (unit.source,) for unit in units}
    elif method == "tag":
        spellings = {unit.id: unit.tags for unit in units}
    else:
        raise UsageError(f"Unknown selector method '{method}:'", did_you_mean(method, ["kind", "source", "tag"]))
    folded = value.casefold()
    matched = {
        unit_id for unit_id, names in spellings.items() if any(fnmatchcase(name.casefold(), folded) for name in names)
    }
    # A real kind is no mistake, even in a manifest that has no unit of that kind.
    if matched or (method == "kind" and value in unit_kinds()):
        return matched
    known = {name for names in spellings.values() for name in names}
    raise UsageError(f"The selector '{pattern}' matches no unit", did_you_mean(value, known))


def reachable(start: Iterable[str], edges: Mapping[str, Sequence[str]]) -> set[str]:
    reached: set[str] = set()
    frontier = list(start)
    while frontier:
        for neighbour in edges.get(frontier.pop(), ()):
            if neighbour not in reached:
                reached.add(neighbour)
                frontier.append(neighbour)
    return reached
