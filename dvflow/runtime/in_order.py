"""Tells when a load may take the cheap path, which needs no look at earlier deliveries."""

from __future__ import annotations

import json
from itertools import pairwise

from dvflow.render.loads import InOrder
from dvflow.runtime.ledger import Delivery, Gap

_SMALL_SHARE = 0.05


def in_order(known: list[Delivery], claimed: list[Delivery], gap: Gap | None) -> InOrder | None:
    """Plain deliveries that overlap neither each other nor any that the loader has consumed."""
    spans = sorted((one.applied_from, one.applied_to) for one in claimed if one.applied_from and one.applied_to)
    if len(spans) < len(claimed) or any(one.kind not in ("file", "table") for one in claimed):
        return None
    ids = [one.delivery_id for one in claimed]
    taken = set(ids)
    earlier = [one for one in known if one.delivery_id not in taken]
    newest = max((one.applied_to for one in (*earlier, gap) if one and one.applied_to), default=None)
    if (newest and newest >= spans[0][0]) or any(first[1] >= second[0] for first, second in pairwise(spans)):
        return None
    largest = max((one.rows_accepted for one in earlier), default=0)
    return InOrder(
        ids,
        applied=spans[0][0] if spans[0][0] == spans[-1][1] else None,
        distinct_keys=frozenset.intersection(*(frozenset(json.loads(one.distinct_keys or "[]")) for one in claimed)),
        is_small=sum(one.rows_accepted for one in claimed) < _SMALL_SHARE * largest,
    )
