"""CSV and its relatives. DuckDB only ever reads a regular file: the delivered one, or a rewritten copy."""

from dvflow.intake.delimited.reader import read_delimited

__all__ = ["read_delimited"]
