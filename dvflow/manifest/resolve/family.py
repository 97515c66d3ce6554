"""A source's `persistent_staging`."""

from __future__ import annotations

from dvflow.errors import did_you_mean
from dvflow.manifest.conditions import condition_mistake
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.columns import Columns
from dvflow.manifest.sections.sources import FamilySpec, SourceSpec
from dvflow.model.family import SYSTEM_COLUMNS, Family, KeyGroup


def resolve_family(source: SourceSpec, columns: Columns, report: Report) -> Family | None:
    if (spec := source.persistent_staging) is None:
        return None
    mark = columns.referred_to(spec, "high_water_mark") if spec.high_water_mark else None
    if spec.detect_deletes and (source.delivery != "full" or mark or source.complete_when):
        message = "Deletes can only be seen in whole snapshots"
        report.add(
            spec.at("detect_deletes"), message, "Use delivery: full, without 'high_water_mark' or 'complete_when'."
        )
    if spec.filter and (mistake := condition_mistake(spec.filter, list(columns))):
        report.add(spec.at("filter"), mistake.message, mistake.suggestion)
    for role in (role for role in spec.system_columns if role not in SYSTEM_COLUMNS):
        report.add(spec.at("system_columns", role), f"Unknown role {quote(role)}", did_you_mean(role, SYSTEM_COLUMNS))
    system, groups = SYSTEM_COLUMNS | spec.system_columns, _groups(spec, columns, report)
    taken = [name.casefold() for name in (*columns, *system.values(), *(group.name for group in groups))]
    if repeated := next((name for name in taken if taken.count(name) > 1), None):
        report.add(spec.at(), f"The staging tables would have two columns called {quote(repeated)}", "Rename one.")
    return Family(
        columns.keys(spec, "key"),
        spec.staging_mode,
        spec.detect_deletes,
        spec.filter,
        mark,
        spec.normalise_key,
        groups,
        tuple(system.items()),
        tuple(spec.custom.items()),
    )


def _groups(spec: FamilySpec, columns: Columns, report: Report) -> tuple[KeyGroup, ...]:
    groups: dict[str, KeyGroup] = {}
    for one in spec.key_groups:
        hubs = [name for name in groups if groups[name].kind == "hub"]
        if unknown := next((name for name in one.hubs if name not in hubs), None):
            report.add(
                one.at("hubs"), f"No key group {quote(unknown)} comes before this one", did_you_mean(unknown, hubs)
            )
        elif bool(one.columns) == bool(one.hubs) or len(one.hubs) == 1:
            report.add(one.at(), "A key group needs either 'columns', or two or more 'hubs'", "Give exactly one.")
        else:
            parts = tuple(groups[name].parts[0] for name in one.hubs) or (columns.keys(one, "columns"),)
            groups[one.name] = KeyGroup(f"{one.name}_hk", parts)
    return tuple(groups.values())
