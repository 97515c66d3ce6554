"""Completes the judgement of an edit with what only the warehouse knows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from dvflow.deploy import words
from dvflow.deploy.column_edits import renamed_columns, with_new_names
from dvflow.deploy.edits import edits_of, relanding
from dvflow.deploy.native_edits import native_edits
from dvflow.deploy.row_sql_edits import row_sql_edits
from dvflow.errors import DvflowError
from dvflow.ledger.deployments import Definition
from dvflow.model import names
from dvflow.model.edit import Edit
from dvflow.model.vault import SourceModel
from dvflow.session import Session, Survey
from dvflow.sqlgen.widening import too_large


class UnsafeEditError(DvflowError):
    """The manifest has an edit that no run may apply."""


def judge(session: Session, model: SourceModel, survey: Survey) -> list[Edit]:
    """Every edit of a source or a rule since its last deployment, whether or not it has loaded anything."""
    definitions = {name: deployment.definition for name, deployment in survey.deployments.items()}
    edits = list(taken_satellites(model, definitions, session.ledger.deliveries.last_id))
    deployment = survey.deployments.get(model.source.name)
    if session.dialect.capabilities.streams:
        edits += native_edits(model, deployment.definition if deployment else None, session)
    if deployment is None:
        return edits
    deployed = deployment.definition
    edits += edits_of(model, deployed)
    reason = missing_evidence(session, model)  # first, since the manifest's SQL may fail and end the transaction
    if names.landing(model) in survey.catalog:
        edits = _with_overflows(session, model, deployed, edits)
        edits += row_sql_edits(model, deployed, session if _are_all_safe(edits) else None)
    if reason:
        remedy = "Undo the edit, or give the new shape a source or satellite of another name."
        edits = [edit.refused(f"{reason} {remedy}") if edit.effect == "rebuild" else edit for edit in edits]
    return edits


def missing_evidence(session: Session, model: SourceModel) -> str | None:
    """A sentence that says why the source's tables cannot be made anew, if the ledger knows a reason."""
    gap = session.ledger.gaps.of(model.source.name)
    if gap is None:
        return None
    return f"{names.landing(model)} lacks the rows up to {gap.applied_to}, so a rebuild would lose that history."


def unsafe_edit_error(model: SourceModel, edits: list[Edit]) -> UnsafeEditError:
    unsafe = [edit for edit in edits if edit.effect != "safe"]
    refusals = [edit.outcome for edit in unsafe if edit.effect == "refused"]
    remedy = "`dvflow diff` shows what that means. Run `dvflow rebuild`, or undo the edit."
    changes = " ".join(edit.change for edit in unsafe)
    return UnsafeEditError(
        f"The manifest no longer fits what source '{model.source.name}' has loaded. {changes}",
        " ".join(dict.fromkeys(refusals)) or remedy,
    )


def _are_all_safe(edits: list[Edit]) -> bool:
    return all(edit.effect == "safe" for edit in edits)


def taken_satellites(
    model: SourceModel, deployed: Mapping[str, Definition], has_loaded: Callable[[str], object]
) -> Iterator[Edit]:
    """Refuses each satellite of the source that another source has loaded."""
    own = deployed.get(model.source.name)
    for satellite in model.satellites:
        if own and satellite.table in own.tables:
            continue
        for other, definition in deployed.items():
            if other != model.source.name and satellite.table in definition.payloads and has_loaded(other):
                yield Edit(
                    str(names.stored_table(model, satellite)),
                    f"{satellite.table} was loaded from source '{other}', and the manifest now gives it to"
                    f" '{model.source.name}'.",
                    "refused",
                    "A satellite keeps its source. Restore the source's name, or give the satellite a new one.",
                    is_about_other_source=True,
                )


def _with_overflows(session: Session, model: SourceModel, deployed: Definition, edits: list[Edit]) -> list[Edit]:
    """An integer column can become a decimal in place only if all its values fit."""
    renamed = renamed_columns(model.source, deployed)
    old_names = {new: old for old, new in renamed.items()}
    types = with_new_names(deployed, renamed).column_types
    for column in model.source.columns:
        overflows = too_large(session.dialect.quote(old_names.get(column.name, column.name)), column.type)
        is_integer = column.name in deployed.columns_from.keys() | old_names and types[column.name] == "integer"
        if overflows and is_integer and (count := session.engine.count_rows(names.landing(model), overflows)):
            change = words.fact_change(f"column:{column.name}", "type", "integer", str(column.type))
            for position, edit in enumerate(edits):
                if edit.change == change and edit.effect == "safe":
                    longer = f"{change} That is too small for {count:,} of the landed values."
                    edits[position] = replace(relanding(edit.object, change), change=longer)
    return edits
