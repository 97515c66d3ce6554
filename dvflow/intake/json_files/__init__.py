"""JSON documents and JSON Lines, read as a stream."""

from dvflow.intake.json_files.reader import read_json

__all__ = ["read_json"]
