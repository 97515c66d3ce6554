"""Fills in the values for which a change feed sent its `unchanged_marker`.

Each takes the value of its key's row before, or of its previous key's. That row may come late or be retracted, so
landing is brought up to date whenever a key's rows change. A row is trapped while one of its values is unknown.
"""

from __future__ import annotations

from dvflow.landing.joint_verdicts import Pool, release
from dvflow.model import names
from dvflow.model.vault import SourceModel
from dvflow.session import Session


def fill_unchanged(session: Session, model: SourceModel, trigger: str, delivery_id: int, load_id: str) -> bool:
    """Under the landing lock: goes over the keys of the landing rows that meet the condition `trigger`.

    `delivery_id` is that of the cause. Returns whether any row was trapped or released.
    """
    source, engine = model.source, session.engine
    if not source.marked_columns:
        return False
    engine.expect_bulk()
    gap = session.ledger.gaps.of(source.name)
    pool = Pool(session.dialect, model, "TRUE", trigger, session.deployed[source.name].definition)

    def step(name: str) -> str:
        return pool.render("unchanged", step=name, gap=gap.applied_to if gap else None, delivery_id=delivery_id)

    key, changed = ["dv_delivery_id", "dv_row_number"], [column.name for column in source.marked_columns]
    engine.execute(pool.render("update", table=names.landing(model), key=key, changed=changed, changes=step("values")))
    trapped = engine.execute(step("trap"))
    released = engine.rows(step("known"))
    release(session, model, released, "An earlier row of its key has given its unchanged values", load_id)
    if not (trapped or released):
        return False
    for statement in pool.bringing_in_line():
        engine.execute(statement)
    return True
