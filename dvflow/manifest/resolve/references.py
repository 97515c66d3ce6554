"""Reference tables. Each becomes a standard satellite whose parent is its own natural key."""

from __future__ import annotations

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.manifest.sections.labels import labels_of
from dvflow.manifest.sections.references import ReferenceSpec
from dvflow.model.entities import HubFeed, NaturalKey, Satellite
from dvflow.model.personal import personal_columns


def resolve_references(manifest: Manifest, sources: Sources, report: Report) -> tuple[Satellite, ...]:
    references = Registry[Satellite]("reference table", report)
    for file in manifest.files:
        for spec in file.references:
            if declared := sources.referred_to(spec, "source"):
                reference = _reference(spec, declared)
                _check_columns(spec, reference, report)
                references.declare(spec.name, reference, spec.at("name"))
    return references.values()


def _reference(spec: ReferenceSpec, declared: DeclaredSource) -> Satellite:
    source, key = declared.source, declared.columns.keys(spec, "key")
    parent = NaturalKey(spec.name, tuple(column.name for column in key))
    return Satellite(
        name=f"reference:{spec.name}",  # satellites are looked up by name, and one may have this one's
        type="standard",
        feed=HubFeed(parent, source, key, parent.hashkey, tenant=source.badge.tenant, treatment=spec.bk_treatment),
        attributes=declared.columns.listed(spec, "attributes"),
        carried=key,
        allow_null_key=spec.allow_null_key,
        is_retired=spec.retired,
        line=spec.at().line,
        description=spec.description,
        labels=labels_of(spec),
    )


def _check_columns(spec: ReferenceSpec, reference: Satellite, report: Report) -> None:
    for column in reference.attributes:
        if column in reference.natural_key:
            place = spec.at("attributes", spec.attributes.index(column.name))
            report.add(place, f"{quote(column.name)} is in both 'key' and 'attributes'", "Keep it only in 'key'.")
    personal = personal_columns(reference.source)
    for key, columns in (("key", reference.natural_key), ("attributes", reference.attributes)):
        for column in columns:
            if column in personal:
                report.add(
                    spec.at(key, getattr(spec, key).index(column.name)),
                    f"{quote(column.name)} is personal, and `dvflow erase` cannot find a person in a reference table",
                    "Leave it out, or keep it in a satellite of that person's hub.",
                )
