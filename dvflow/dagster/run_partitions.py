"""The partitions that a run was launched for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from dvflow.dagster.tags import ALL_PENDING

_BACKFILL_TAG = "dagster/backfill"


@dataclass(frozen=True)
class RunPartitions:
    """`window` is the span of time to load, or None if the run loads all that is pending, whatever its `keys`."""

    definition: dg.TimeWindowPartitionsDefinition
    keys: set[str]
    window: dg.TimeWindow | None
    is_backfill: bool

    @classmethod
    def of(cls, context: dg.AssetExecutionContext) -> RunPartitions | None:
        definition = context.assets_def.partitions_def
        # A job may have partitions that only other steps use.
        if definition is None or not (context.has_partition_key or context.has_partition_key_range):
            return None
        assert isinstance(definition, dg.TimeWindowPartitionsDefinition)
        window = None if ALL_PENDING in context.run.tags else context.partition_time_window
        return cls(definition, set(context.partition_keys), window, _BACKFILL_TAG in context.run.tags)

    def own_among(self, keys: Iterable[str | None]) -> set[str]:
        """Return those of other assets' partition keys that the vault's assets have too."""
        return {key for key in keys if key and self.definition.has_partition_key(key)}
