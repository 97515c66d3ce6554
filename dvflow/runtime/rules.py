"""When a rule must be evaluated again, and whether its output can be loaded."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from datetime import datetime

from dvflow.errors import DvflowError
from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.render import business
from dvflow.render.definition import fingerprint
from dvflow.runtime.land_tables import table_signature
from dvflow.runtime.session import Session

_ALL_TIME = (datetime(1, 1, 1), datetime(9999, 12, 31))


def last_changes(session: Session, tables: Iterable[Relation]) -> dict[str, datetime]:
    """By table, the load timestamp of its newest rows. The ledger knows, so no vault table is read.

    A mart's refresh, which has no deliveries, always counts: it may have only deleted rows.
    """
    query = "SELECT target, MAX(load_timestamp) FROM {loads} WHERE (rows_inserted > 0 OR deliveries = 0) AND target IN ({targets}) GROUP BY target"
    return dict(session.ledger.rows(query, targets=map(str, tables)))


def input_signature(session: Session, model: SourceModel) -> str:
    rule = model.source.rule
    assert rule is not None
    facts: list[object] = [fingerprint(model), sorted(last_changes(session, rule.inputs).items())]
    facts += [input_signature(session, other) for other in session.vault.rules if other.source.name in rule.rules]
    facts += [table_signature(session, table, session.engine.columns(table)) for table in rule.outside]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def is_outdated(session: Session, model: SourceModel, signature: str) -> bool:
    query = "SELECT digest FROM {deliveries} WHERE source = {source} ORDER BY delivery_id DESC LIMIT 1"
    return bool(session.ledger.value(query, source=model.source.name) != signature)


def evaluate(session: Session, model: SourceModel, load_id: str) -> None:
    """Under the target's lock: enters the rule's output in the ledger, as a delivery that spans all time.

    The signature is taken first, so an input that changes meanwhile makes the next run evaluate it again.
    """
    signature = input_signature(session, model)
    if not is_outdated(session, model, signature):
        return
    session.ledger.add_event(model.source.name, "evaluation", load_id, span=_ALL_TIME, digest=signature)
    _refuse_ignored_codes(session, model)
    session.engine.expect_bulk()
    (counts,) = session.engine.rows(business.faults(session.dialect, model))
    faults = ("rows without dv_applied_timestamp", "rows without a business key", "different rows for one key and time")
    for count, fault in zip(counts, faults, strict=True):
        if count:
            raise DvflowError(
                f"The rule {names.rule_view(model)} yields {fault}, so nothing of it was loaded",
                "Query that view to find them, and correct the rule.",
            )


def _refuse_ignored_codes(session: Session, model: SourceModel) -> None:
    rule = model.source.rule
    if rule and not rule.parts and not rule.events:
        for column in session.engine.columns(rule.outside[0]):
            if column.name.casefold().startswith(("dv_collisioncode", "dv_tenant_id", "dv_hashkey", "dv_hashdiff")):
                raise DvflowError(
                    f"The landed rule {rule.outside[0]} has the column {column.name}, which 'table' would ignore",
                    "Write a 'rule' that selects what is meant, and list the table under 'reads'.",
                )
