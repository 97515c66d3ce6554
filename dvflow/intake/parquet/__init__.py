"""Parquet, read in place."""

from dvflow.intake.parquet.reader import read_parquet

__all__ = ["read_parquet"]
