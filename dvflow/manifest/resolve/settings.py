"""What holds for the whole vault."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report
from dvflow.manifest.spec import Spec
from dvflow.model.relation import Relation, Schema, Schemas
from dvflow.model.vault import HashSettings, Retention, Retries, Settings, Timeouts


def resolve_name(manifest: Manifest, report: Report) -> str:
    name = manifest.giving("name").name
    if name is None and not manifest.doubts("name"):
        report.add(manifest.root, "Missing key 'name' in the manifest", "Add the vault's name, like name: shop.")
    return name or ""


def resolve_settings(manifest: Manifest, report: Report) -> Settings:
    return Settings(
        hash=_hashing(manifest, report),
        schemas=_schemas(manifest),
        jira_id=manifest.giving("jira_id").jira_id or Settings.jira_id,
        delta_views=manifest.giving("delta_views").delta_views,
        retention=Retention(**given(manifest.giving("retention").retention)),
        retries=_retries(manifest, report),
        timeouts=Timeouts(**given(manifest.giving("timeouts").timeouts)),
        warehouses=tuple(given(manifest.giving("warehouses").warehouses).items()),
        templates=_templates(manifest, report),
        outside_schemas=_outside_schemas(manifest),
    )


def default_database(manifest: Manifest) -> str | None:
    return manifest.giving("database").database


def parse_schema(text: str, database: str | None = None) -> Schema:
    own, _, name = text.rpartition(".")
    return Schema(name, own or database)


def parse_relation(text: str, database: str | None = None) -> Relation:
    schema, _, name = text.rpartition(".")
    return parse_schema(schema, database).relation(name)


def _hashing(manifest: Manifest, report: Report) -> HashSettings:
    spec, tenant = manifest.giving("hash").hash, manifest.giving("tenant").tenant
    settings = HashSettings(with_tenant=bool(tenant and tenant.enabled))
    if spec is None:
        return settings
    settings = replace(settings, recipe=spec.recipe)
    if not settings.is_peer and spec.upper_hashdiffs and not spec.doubts("recipe"):
        report.add(spec.at("upper_hashdiffs"), f"The recipe {spec.recipe} never upper-cases a hashdiff", "Remove it.")
    is_upper = settings.is_peer if spec.upper_hashdiffs is None else spec.upper_hashdiffs
    algorithm = spec.algorithm or ("md5" if settings.is_peer else settings.algorithm)
    return replace(settings, algorithm=algorithm, has_upper_hashdiffs=is_upper)


def _schemas(manifest: Manifest) -> Schemas:
    layers = {layer.name: str(layer.default) for layer in fields(Schemas) if layer.default}
    layers |= given(manifest.giving("schemas").schemas)
    database = default_database(manifest)
    return Schemas(**{layer: parse_schema(text, database) for layer, text in layers.items()})


def _templates(manifest: Manifest, report: Report) -> str | None:
    file = manifest.giving("templates")
    directory = file.at("templates").directory / file.templates if file.templates else None
    if directory and not directory.is_dir():
        report.add(file.at("templates"), f"There is no directory {directory}", "Create it.")
    return str(directory) if directory else None


def _outside_schemas(manifest: Manifest) -> tuple[str, ...]:
    tables = [spec.table for file in manifest.files for spec in file.sources]
    tables += [spec.table for file in manifest.files for spec in file.dedup]
    tables += [spec.table for file in manifest.files for spec in file.business_satellites]
    tables += [spec.stored_as for file in manifest.files for spec in file.tables]
    return tuple(sorted({table.split(".")[-2] for table in tables if table and "." in table}))


def _retries(manifest: Manifest, report: Report) -> Retries:
    spec = manifest.giving("retries").retries
    retries = Retries(**given(spec))
    if spec and retries.first_wait > retries.max_wait and not spec.doubts("first_wait", "max_wait"):
        if not spec.gives("first_wait"):
            return Retries(retries.attempts, retries.max_wait, retries.max_wait)
        message = f"'first_wait' is longer than 'max_wait' ({retries.max_wait.total_seconds():g}s)"
        report.add(spec.at("first_wait"), message, "Shorten it, or raise 'max_wait'.")
    return retries


def given(spec: Spec | None) -> dict[str, Any]:
    """Only what is written, so that the model's defaults are the only ones."""
    return {key: value for key, value in spec or () if value is not None}
