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
    high_water_mark = columns.referred_to(spec, "high_water_mark") if spec.high_water_mark else None
    if spec.detect_deletes and (source.delivery != "full" or high_water_mark or source.complete_when):
        remedy = "Use delivery: full, without 'high_water_mark' or 'complete_when'."
        report.add(spec.at("detect_deletes"), "Deletes can only be seen in whole snapshots", remedy)
    if spec.filter and (mistake := condition_mistake(spec.filter, list(columns))):
        report.add(spec.at("filter"), mistake.message, mistake.suggestion)
    for role in spec.system_columns:
        if role not in SYSTEM_COLUMNS:
            remedy = did_you_mean(role, SYSTEM_COLUMNS)
            report.add(spec.at("system_columns", role), f"Unknown role {quote(role)}", remedy)
    system_columns = SYSTEM_COLUMNS | spec.system_columns
    groups = _key_groups(spec, columns, report)
    names = [name.casefold() for name in (*columns, *system_columns.values(), *(group.name for group in groups))]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        report.add(spec.at(), f"The staging tables would have two columns called {quote(repeated)}", "Rename one.")
    return Family(
        key=columns.keys(spec, "key"),
        staging_mode=spec.staging_mode,
        detect_deletes=spec.detect_deletes,
        filter=spec.filter,
        high_water_mark=high_water_mark,
        normalise_key=spec.normalise_key,
        key_groups=groups,
        system_columns=tuple(system_columns.items()),
        custom=tuple(spec.custom.items()),
    )


def _key_groups(family: FamilySpec, columns: Columns, report: Report) -> tuple[KeyGroup, ...]:
    groups: dict[str, KeyGroup] = {}
    for spec in family.key_groups:
        hubs = [name for name, group in groups.items() if group.kind == "hub"]
        if unknown := next((name for name in spec.hubs if name not in hubs), None):
            message = f"No key group {quote(unknown)} comes before this one"
            report.add(spec.at("hubs"), message, did_you_mean(unknown, hubs))
        elif bool(spec.columns) == bool(spec.hubs) or len(spec.hubs) == 1:
            report.add(spec.at(), "A key group needs either 'columns', or two or more 'hubs'", "Give exactly one.")
        elif spec.hubs:
            groups[spec.name] = KeyGroup(f"{spec.name}_hk", tuple(groups[name].parts[0] for name in spec.hubs))
        else:
            groups[spec.name] = KeyGroup(f"{spec.name}_hk", (columns.keys(spec, "columns"),))
    return tuple(groups.values())
