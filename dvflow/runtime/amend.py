"""Takes back a delivery, or gives up on a held one. Neither deletes a row."""

from __future__ import annotations

from dataclasses import replace

from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.model.vault import SourceModel
from dvflow.runtime import evidence
from dvflow.runtime.arrivals import Arrivals
from dvflow.runtime.completions import settle_completions
from dvflow.runtime.deploy import ensure_deployed
from dvflow.runtime.land_tables import skip_table_rows
from dvflow.runtime.ledger import Delivery, not_retracted
from dvflow.runtime.repair import landing_transaction
from dvflow.runtime.session import Session, new_load_id


def retract(session: Session, model: SourceModel, delivery: int | str, reason: str) -> Delivery:
    """`delivery` is an id or a path. The loaders then supersede whatever rested on it."""
    ensure_deployed(session, model)
    if model.source.family:
        raise UsageError(
            f"Source '{model.source.name}' has persistent staging, which keeps all that was delivered",
            "Deliver a correction for the same applied timestamp instead.",
        )
    load_id, source = new_load_id(), model.source.name

    def commit() -> Delivery:
        with landing_transaction(session, model):
            deliveries = session.ledger.deliveries(source)
            wrong = _named(source, deliveries, str(delivery))
            if wrong not in not_retracted(deliveries):
                return wrong
            family = [one for one in deliveries if one.origin_id == wrong.delivery_id]
            start = min((one.applied_from for one in family if one.applied_from), default=None)
            end = max((one.applied_to for one in family if one.applied_to), default=None)
            gap = session.ledger.gap(source)
            others = [one for one in deliveries if one not in family]
            missing = evidence.missing_from_landing(
                session, model, evidence.needed_from(others, start, gap) if start else []
            )
            is_behind_gap = start and gap and start <= gap.applied_to
            if model.satellites and (is_behind_gap or evidence.have_loaded(session, model, missing)):
                raise DvflowError(
                    f"Delivery {wrong.delivery_id} cannot be retracted: landing rows from {start} on are gone,"
                    " so what was true without it is no longer known",
                    "Deliver a correction at a later applied timestamp.",
                )
            session.ledger.add_event(
                source, "retraction", load_id, origin_id=wrong.delivery_id, span=(start, end), reason=reason
            )
            settle_completions(session, model, load_id)
            return wrong

    return session.retrying(commit)


def dismiss_held(session: Session, model: SourceModel, path: str, reason: str) -> str:
    """Returns the delivery's whole path. It is looked at again only if its bytes change."""
    ensure_deployed(session, model)
    held = {arrival.path: arrival for arrival in Arrivals(session, model.source.name).held}
    found = [name for name in held if _ends_with(name, path)]
    if len(found) != 1:
        problem = "fits several held deliveries" if found else "is not a held delivery"
        remedy = did_you_mean(path, found or held) if held else "`dvflow status` lists those that are."
        raise UsageError(f"'{path}' {problem} of source '{model.source.name}'", remedy)
    if model.source.table:
        skip_table_rows(session, model, reason)
        return found[0]

    def commit() -> None:
        with landing_transaction(session, model):
            arrivals = Arrivals(session, model.source.name)
            if (last := arrivals.latest[found[0]]).status == "held":
                arrivals.record(replace(last, status="dismissed", reason=reason, arrival_id=0))

    session.retrying(commit)
    return found[0]


def _named(source: str, deliveries: list[Delivery], name: str) -> Delivery:
    own = [one for one in deliveries if one.kind in ("file", "table")]
    found = [one for one in own if str(one.delivery_id) == name] or [one for one in own if _ends_with(one.path, name)]
    if len(found) > 1:
        listed = ", ".join(f"{one.delivery_id} (landed {one.landed_at:%Y-%m-%d %H:%M})" for one in found[-10:])
        raise UsageError(
            f"'{name}' fits {len(found)} deliveries of source '{source}'", f"Name one by its id: {listed}."
        )
    if not found:
        raise UsageError(f"Source '{source}' has no delivery '{name}'", "`dvflow status --deliveries` lists them.")
    return found[0]


def _ends_with(path: str | None, name: str) -> bool:
    return path is not None and (path == name or path.endswith(f"/{name}"))
