"""The part of landing that one load reads."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class DeliveryRange:
    """The least and the greatest id of the deliveries that a load needs, as SQL.

    The ledger picks the deliveries in subqueries, by which a columnar engine cannot skip any part of a table. So each
    scan of landing is also given these bounds. A run passes literals, and the defaults are a script's variables.
    """

    first: str = ":first_delivery_id"
    last: str = ":last_delivery_id"
