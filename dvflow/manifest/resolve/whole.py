"""Mistakes that show only in a complete model."""

from __future__ import annotations

from collections.abc import Iterator

from dvflow.errors import did_you_mean
from dvflow.manifest.report import Report, quote
from dvflow.manifest.resolve.sources import DeclaredSource, Sources
from dvflow.model import names
from dvflow.model.entities import Hub, Link
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel, Vault


def check_whole(vault: Vault, sources: Sources, report: Report) -> None:
    for declared in sources.values():
        model = vault.source_models[declared.source.name]
        _check_arrays(model, declared, report)
        _check_markers(model, declared, report)
        _check_review(model, declared, report)
        _check_recipe(model, declared, report)
    _check_name_clashes(vault, sources, report)


def _check_name_clashes(vault: Vault, sources: Sources, report: Report) -> None:
    """Report two warehouse objects that would get the same name."""
    ledger = vault.settings.schemas.ledger
    owners = {_key(ledger.relation(name)): "the ledger" for name in names.LEDGER_TABLES}
    owners[_key(vault.settings.schemas.staging.relation("load_process"))] = "the ledger"
    owners[_key(ledger.relation("load_history"))] = "the ledger"
    for declared in sources.values():
        if table := declared.source.table:
            owners[_key(table)] = f"the table that source {quote(declared.source.name)} reads"
    for declared in sources.values():
        model = vault.source_models[declared.source.name]
        for relation, owner in _relations(model):
            first = owners.setdefault(_key(relation), owner)
            if first != owner:
                message = f"{relation} would be the name of both {first} and {owner}"
                report.add(declared.spec.at("name"), message, "Rename one, or move a layer under 'schemas'.")


def _key(relation: Relation) -> tuple[str, str]:
    return relation.schema.name.casefold(), relation.name.casefold()


def _relations(model: SourceModel) -> Iterator[tuple[Relation, str]]:
    """Yield the names that a source takes up, each with the words that a message uses for it."""
    source = f"source {quote(model.source.name)}"
    yield names.landing(model), f"the landing table of {source}"
    yield names.staging(model), f"the staging view of {source}"
    yield names.open_rejects(model), f"the open rejects of {source}"
    yield names.reject_history(model), f"the reject history of {source}"
    parents: list[Hub | Link] = [*(feed.hub for feed in model.hub_feeds), *(feed.link for feed in model.link_feeds)]
    for entity in (*parents, *model.satellites):
        yield names.vault_table(model, entity), entity.table
        yield names.stored_table(model, entity), entity.table
    for parent in parents:
        yield (
            model.settings.schemas.ledger.relation(f"{parent.table}__{model.source.name}"),
            f"the unit that loads {parent.table} from {source}",
        )
    for satellite in model.satellites:
        if view := names.secondary_staging(model, satellite):
            yield view, f"the staging view of {satellite.table}"


def _check_arrays(model: SourceModel, declared: DeclaredSource, report: Report) -> None:
    stored = {column for satellite in model.satellites for column in satellite.payload}
    arrays = [column for feed in model.hub_feeds if feed.array for column in feed.array.columns]
    for column in arrays:
        if column not in stored:
            message = f"The array {quote(column.name)} is unravelled, and no satellite keeps it as it was delivered"
            remedy = "Add it to the attributes of its owner's satellite."
            report.add(declared.columns.place(column.name), message, remedy)
    for feed in model.link_feeds:
        if sum(bool(participant.array) for participant in feed.participants) > 1:
            message = f"Link {quote(feed.link.name)} unravels two arrays"
            report.add(declared.spec.at("name"), message, "Make a link for each.")
    for satellite in model.satellites:
        if any(driver.array for driver in satellite.drivers):
            message = f"The driver of {quote(satellite.name)} is an array"
            report.add(declared.spec.at("name"), message, "Let the array's owner drive the link.")


def _check_markers(model: SourceModel, declared: DeclaredSource, report: Report) -> None:
    keys = [*model.key_columns, *(column for satellite in model.satellites for column in satellite.child_key)]
    keys += [column for feed in model.hub_feeds if feed.array for column in feed.array.columns]
    for column in model.source.marked_columns:
        if column in keys:
            message = f"{quote(column.name)} is part of a key, so every row must state it"
            report.add(declared.columns.place(column.name), message, "Remove 'unchanged_marker'.")


def _check_review(model: SourceModel, declared: DeclaredSource, report: Report) -> None:
    if model.source.review is None:
        return
    fed = [feed.hub.name for feed in model.hub_feeds if not feed.array]
    for hub in model.source.review.hubs:
        if hub not in fed:
            message = f"Source {quote(model.source.name)} has no single key of hub {quote(hub)} to review"
            report.add(declared.spec.at("review"), message, did_you_mean(hub, fed))


def _check_recipe(model: SourceModel, declared: DeclaredSource, report: Report) -> None:
    hashing = model.settings.hash
    if not hashing.is_peer:
        return
    uses = {
        "a collision code": any(feed.collision_code.casefold() != "default" for feed in model.hub_feeds),
        "tenants": hashing.with_tenant,
        "'allow_null_key'": any(satellite.allow_null_key for satellite in model.satellites),
    }
    for feature, is_used in uses.items():
        if is_used:
            source = f"Source {quote(model.source.name)}"
            message = f"{source} uses {feature}, which the recipe {hashing.recipe} does not have"
            report.add(declared.spec.at("name"), message, "Remove that, or use the recipe dvflow.")
