"""Dedup entries: `refresh` is the unit's work, on `tables` or on Snowflake's `dynamic` ones."""
