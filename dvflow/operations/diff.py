"""What a manifest would change: in a warehouse, or against another manifest. It changes nothing itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dvflow.deploy import foundation
from dvflow.deploy.definition import definition_of, merged
from dvflow.deploy.edits import edits_of
from dvflow.deploy.judgement import judge, taken_satellites
from dvflow.deploy.leftovers import leftover_outcome
from dvflow.deploy.native_edits import native_edits, warehouse_edits
from dvflow.deploy.ownership import dedup_subject
from dvflow.deploy.rollback import refuse_older_manifest
from dvflow.deploy.row_sql_edits import row_sql_edits
from dvflow.deploy.words import joined, source_title
from dvflow.errors import DvflowError, TransientError
from dvflow.ledger.deployments import Definition
from dvflow.model.edit import Edit
from dvflow.model.vault import SourceModel, Vault
from dvflow.plan.derive import derive_units
from dvflow.plan.units import DedupUnit, MartUnit, Unit
from dvflow.rebuild.plan import plan_rebuild
from dvflow.runner.handlers import handler_for
from dvflow.runner.publishing import description_edits, description_edits_since
from dvflow.session import Session

_NOTHING_LOADED = "The source has loaded nothing, so its empty tables are made anew."


def diff_against(vault: Vault, old: Vault) -> list[Edit]:
    """It supposes that the old manifest has loaded something from each source, and that landing has it all."""
    deployed = {model.source.name: merged(Definition(), definition_of(model), 1) for model in old.all_models}
    edits: list[Edit] = []
    for model in vault.all_models:
        edits += taken_satellites(model, deployed, has_loaded=lambda source: True)
        if definition := deployed.get(model.source.name):
            edits += [*edits_of(model, definition), *row_sql_edits(model, definition, None)]
            edits += native_edits(model, definition, None)
        else:
            edits.append(_new_source(model))
    retired_before = {source.name for source in old.sources if source.is_retired}
    for source in vault.sources:
        if source.name in deployed and source.is_retired != (source.name in retired_before):
            change = f"The source is retired{'' if source.is_retired else ' no longer'}."
            edits.append(Edit(source_title(source), change, "safe", "Its tables and their views stay."))
    edits += _removed_sources(vault, deployed)
    old_units = {unit.id: unit for unit in _standalone_units(old)}
    for unit in _standalone_units(vault):
        before = old_units.pop(unit.id, None)
        edits += handler_for(unit).edits_since(before) if before else [_new_unit(unit)]
    edits += warehouse_edits(old, vault)
    edits += description_edits_since(old, vault)
    return edits + [_removed_table(unit.target) for unit in old_units.values()]


def diff(session: Session) -> list[Edit]:
    vault = session.vault
    if not foundation.has_ledger(session):
        return [*map(_new_source, vault.all_models), *standalone_edits(session)]
    found = foundation.survey(session)
    edits: list[Edit] = []
    for model in vault.all_models:
        edits += _source_edits(session, model)
    if any(edit.effect == "rebuild" for edit in edits) and not any(edit.effect == "refused" for edit in edits):
        try:
            plan_rebuild(session, None)
        except TransientError:
            raise
        except DvflowError as error:
            edits = [edit.refused(str(error)) if edit.effect == "rebuild" else edit for edit in edits]
    dedups = {subject for subject in found.deployments if subject.startswith("dedup:")}
    sources = {name: one.definition for name, one in found.deployments.items() if name not in dedups}
    edits += _removed_sources(vault, {name: one for name, one in sources.items() if one.vault in (vault.name, None)})
    units = _standalone_units(vault)
    edits += standalone_edits(session)
    for subject in sorted(dedups.difference(map(dedup_subject, vault.dedups))):
        if (definition := found.deployments[subject].definition).vault == vault.name:
            edit = _removed_table(subject.replace(":", " "))
            edits.append(replace(edit, outcome=leftover_outcome(definition.native) or edit.outcome))
    for name in sorted(session.ledger.refreshes.names().difference(unit.id for unit in units)):
        if session.engine.columns(table := vault.settings.schemas.marts.relation(name)):
            edits.append(_removed_table(str(table)))
    return edits + description_edits(session)


def standalone_edits(session: Session) -> Iterator[Edit]:
    """Those of the marts and the dedup entries, which deploy themselves."""
    has_ledger = foundation.has_ledger(session)
    for unit in _standalone_units(session.vault):
        exists = has_ledger and session.engine.columns(unit.relation)
        yield from handler_for(unit).edits(session) if exists else [_new_unit(unit)]


def _source_edits(session: Session, model: SourceModel) -> list[Edit]:
    found, name = foundation.survey(session), model.source.name
    edits = judge(session, model, found)
    if name not in found.deployments:
        return [] if model.source.is_retired else [*edits, _new_source(model)]
    if not session.ledger.deliveries.last_id(name):
        edits = [
            edit if edit.is_about_other_source else Edit(edit.object, edit.change, "safe", _NOTHING_LOADED)
            for edit in edits
        ]
    if all(edit.effect == "safe" for edit in edits):
        try:
            refuse_older_manifest(session, model, found.deployments[name])
        except TransientError:
            raise
        except DvflowError as error:
            outcome = "No stored row is lost. A run refuses this, so apply it with `dvflow deploy`."
            edits.append(Edit(source_title(model.source), f"{error.cause}.", "safe", outcome))
    return edits


def _standalone_units(vault: Vault) -> list[Unit]:
    return [unit for unit in derive_units(vault) if isinstance(unit, MartUnit | DedupUnit)]


def _new_source(model: SourceModel) -> Edit:
    title, tables = source_title(model.source), definition_of(model).tables
    outcome = f"The next run loads {joined(tables)} from it." if tables else "The next run lands it."
    return Edit(title, f"The {title} is new.", "safe", outcome)


def _new_unit(unit: Unit) -> Edit:
    return Edit(unit.target, f"{unit.target} is new.", "safe", "The next run makes it.")


def _removed_sources(vault: Vault, deployed: Mapping[str, Definition]) -> Iterator[Edit]:
    declared = {model.source.name for model in vault.all_models}
    for name, definition in deployed.items():
        if name not in declared:
            is_rule = any(code == "rule" for code in (definition.logic or {}).values())
            title = f"{'rule' if is_rule else 'source'} {name}"
            landed = [] if is_rule else [f"{vault.settings.schemas.landing.name}.{name}", "its rejects"]
            outcome = f"Nothing is dropped. What stays, with its views: {joined([*landed, *definition.tables])}."
            if leftovers := leftover_outcome(definition.native):
                outcome = outcome.replace("Nothing", "No table", 1) + f" {leftovers}"
            yield Edit(title, f"The {title} is not in the manifest.", "safe", outcome)


def _removed_table(name: str) -> Edit:
    return Edit(name, f"{name} is not in the manifest.", "safe", "It stays as it is, and is no longer refreshed.")
