"""Finds the records in a JSON file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dvflow.errors import HeldError
from dvflow.intake.json_files.stream import EXACT, JsonStream
from dvflow.intake.json_files.values import UnfitValueError

_ITEM = "item"  # in a path, it stands for each value of an array


class Records:
    """Iterates over the objects in the arrays at `records_path`, or else those at the top level or in arrays there.

    A tombstone is the null that Kafka feeds send after a deletion. It becomes a record without values.
    """

    def __init__(
        self, stream: JsonStream, records_path: str | None, decoder: json.JSONDecoder, has_tombstones: bool
    ) -> None:
        self.number = 0
        self.documents = 0
        self.documents_without_array = 0
        self._stream = stream
        self._records_path = records_path
        self._decoder = decoder
        self._has_tombstones = has_tombstones
        self._is_in_record = False
        self._has_found_array = False

    @property
    def place(self) -> str:
        """Names what is being read, as the subject of a sentence."""
        return f"Record {self.number} on line {self._stream.line}" if self._is_in_record else "The JSON"

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for _ in self._starts():
            self.number += 1
            self._is_in_record = True
            record = self._stream.take(self._decoder)
            if record is None and self._has_tombstones:
                record = {}
            if not isinstance(record, dict):
                raise UnfitValueError("is not a JSON object", "Deliver one object for each row.")
            yield record
            self._is_in_record = False
        if self.documents_without_array == self.documents > 0:
            raise HeldError(f"The document has no array at '{self._records_path}'", "Correct 'read: {records: …}'.")

    def _starts(self) -> Iterator[None]:
        """Stop the stream before each record."""
        for first in self._stream.documents():
            self.documents += 1
            if self._records_path:
                self._has_found_array = False
                yield from self._starts_below("", f"{self._records_path}.{_ITEM}.")
                self.documents_without_array += not self._has_found_array
            elif first == "[":
                yield from self._stream.items()
            else:
                yield

    def _starts_below(self, path: str, wanted: str) -> Iterator[None]:
        """Each step of the two paths ends with a dot. A key may have dots of its own."""
        first = self._stream.peek()
        if path == wanted:
            self._has_found_array = True
            yield
        elif first == "{" and wanted.startswith(path):
            for key in self._stream.members():
                yield from self._starts_below(f"{path}{key}.", wanted)
        elif first == "[" and wanted.startswith(item_path := f"{path}{_ITEM}."):
            self._has_found_array |= item_path == wanted
            for _ in self._stream.items():
                yield from self._starts_below(item_path, wanted)
        else:
            self._stream.skip()


@contextmanager
def open_records(
    path: Path, records_path: str | None = None, decoder: json.JSONDecoder = EXACT, *, has_tombstones: bool = False
) -> Iterator[Records]:
    """Open a UTF-8 file. An `UnfitValueError` inside the block holds it, and names the record that was being read."""
    with path.open(encoding="utf-8", newline="") as file:
        records = Records(JsonStream(file), records_path, decoder, has_tombstones)
        try:
            yield records
        except UnfitValueError as error:
            raise HeldError(f"{records.place} {error.cause}", error.remedy) from None
