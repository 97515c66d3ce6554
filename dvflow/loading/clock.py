"""Load timestamps, which come from the engine's clock and only ever grow."""

from __future__ import annotations

import time
from datetime import datetime, timedelta

from dvflow.engines import Engine
from dvflow.errors import TransientError
from dvflow.model.relation import Relation

_LONGEST_WAIT = timedelta(seconds=30)


def next_load_timestamp(engine: Engine, target: Relation, previous: datetime | None, now: datetime) -> datetime:
    """`now`, if it is later than the target's previous load. Otherwise this waits until the clock has passed that."""
    while previous is not None and now <= previous:
        if previous - now > _LONGEST_WAIT:
            raise TransientError(
                f"The engine's clock says {now}, but {target} was last loaded at {previous}",
                "Correct the clock, or wait until it has passed that time.",
            )
        time.sleep((previous - now).total_seconds() + 0.001)
        now = engine.now()
    return now
