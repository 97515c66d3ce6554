"""What the Dagster instance has recorded of assets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import dagster as dg

VERSION_TAG = "dagster/data_version"


class History:
    """The latest materializations of some assets, from one read. Partitions are read when they are asked for."""

    def __init__(self, instance: dg.DagsterInstance, keys: Iterable[dg.AssetKey]) -> None:
        self._instance = instance
        self._latest: dict[dg.AssetKey, dg.EventLogRecord] = {}
        self._partitions: dict[dg.AssetKey, set[str]] = {}
        for record in instance.get_asset_records(list(keys)):
            if latest := record.asset_entry.last_materialization_record:
                self._latest[record.asset_entry.asset_key] = latest

    def position(self, key: dg.AssetKey) -> int:
        """The place of the asset's latest materialization in the event log, or 0 if it has none."""
        return self._latest[key].storage_id if key in self._latest else 0

    def version(self, key: dg.AssetKey) -> str | None:
        event = self._event(key)
        return (event.tags or {}).get(VERSION_TAG) if event else None

    def metadata(self, key: dg.AssetKey, name: str) -> Any:
        event = self._event(key)
        return event.metadata[name].value if event and name in event.metadata else None

    def partitions(self, key: dg.AssetKey) -> set[str]:
        if key in self._latest and key not in self._partitions:
            self._partitions[key] = self._instance.get_materialized_partitions(key)
        return self._partitions.get(key, set())

    def _event(self, key: dg.AssetKey) -> dg.AssetMaterialization | None:
        return self._latest[key].asset_materialization if key in self._latest else None
