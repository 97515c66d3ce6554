"""Sends what units did to Airflow's metrics, and so to StatsD or OpenTelemetry."""

from __future__ import annotations

import re
from datetime import timedelta
from typing import TYPE_CHECKING

from dvflow.airflow.compat import Stats

if TYPE_CHECKING:
    from dvflow.session import UnitResult

COUNTS = ("deliveries", "rows_read", "rows_inserted", "rows_trapped", "rows_filtered")


def send_metrics(vault: str, result: UnitResult) -> None:
    # Plain StatsD drops tags, so each metric also goes out with the vault and the unit in its name, as Airflow's do.
    own_name = ".".join(re.sub(r"[^A-Za-z0-9_]", "_", part) for part in (vault, result.id))
    tags = {"vault": vault, "unit": result.id, "kind": result.kind}
    counts = {name: getattr(result, name) for name in COUNTS} | {result.status: 1}
    for prefix, its_tags in (("dvflow", tags), (f"dvflow.{own_name}", None)):
        for name, count in counts.items():
            if count:
                Stats.incr(f"{prefix}.{name}", count, tags=its_tags)
        if result.status in ("loaded", "failed"):
            Stats.timing(f"{prefix}.duration", timedelta(seconds=result.seconds), tags=its_tags)
        if result.kind == "landing" and result.status in ("loaded", "idle"):
            Stats.gauge(f"{prefix}.held", len(result.held), tags=its_tags)
