"""Tells when a load may take the cheap path, which needs no look at earlier deliveries."""

from __future__ import annotations

import json
from itertools import pairwise

from dvflow.render.loads import InOrder, Previous
from dvflow.runtime.ledger import Delivery, Gap

_SMALL_SHARE = 0.05


def in_order(known: list[Delivery], claimed: list[Delivery], gap: Gap | None, *, looks_back: bool) -> InOrder | None:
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
    applied = spans[0][0] if spans[0][0] == spans[-1][1] else None
    largest = max((one.rows_accepted for one in earlier), default=0)
    is_small = sum(one.rows_accepted for one in claimed) < _SMALL_SHARE * largest
    return InOrder(
        ids,
        applied,
        frozenset.intersection(*map(_distinct_keys, claimed)),
        is_small,
        previous=_previous(earlier, gap) if applied and not is_small and looks_back else None,
    )


def _previous(earlier: list[Delivery], gap: Gap | None) -> Previous | None:
    """The newest delivery, if it has one applied timestamp and nothing else speaks of that time."""
    newest = max((one.applied_to for one in earlier if one.applied_to), default=None)
    last = [one for one in earlier if newest and one.applied_to == newest]
    if len(last) != 1 or not newest or (gap and gap.applied_to >= newest):
        return None
    (one,) = last
    is_amended = any(other.origin_id == one.delivery_id for other in earlier if other is not one)
    if one.kind not in ("file", "table") or one.applied_from != newest or is_amended:
        return None
    return Previous(one.delivery_id, _distinct_keys(one))


def _distinct_keys(delivery: Delivery) -> frozenset[str]:
    return frozenset(json.loads(delivery.distinct_keys or "[]"))
