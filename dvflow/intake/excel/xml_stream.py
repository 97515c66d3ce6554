"""Walks a large XML document in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from dvflow.errors import HeldError

MAX_ELEMENT_BYTES = 16 * 2**20
_MAX_DEPTH = 100
_CHUNK_BYTES = 2**14


def elements(stream: IO[bytes], depth: int) -> Iterator[tuple[Element, Element]]:
    """Yield each element down to `depth` levels below the root, with its parent, and then forget it.

    Only those at `depth` still have their children. `iterparse` would do, but it calls Python for every element.
    """
    builder = TreeBuilder()
    document = builder.start("document", {})  # through it, the tree can be reached while it grows
    parser = XMLParser(target=builder)
    unfinished_bytes = 0
    # The parser starts a long tag again with each chunk, so the chunks grow with it.
    while chunk := stream.read(_CHUNK_BYTES + unfinished_bytes // 8):
        parser.feed(chunk)
        _refuse_deep_nesting(document)
        unfinished_bytes += len(chunk)
        for pair in _take_finished(document[0], depth, is_finished=False) if len(document) else ():
            unfinished_bytes = 0
            yield pair
        if unfinished_bytes > MAX_ELEMENT_BYTES + _CHUNK_BYTES:
            raise HeldError(
                f"A row, a text or a setting of the workbook unpacks to more than {MAX_ELEMENT_BYTES // 2**20} MiB",
                "Deliver values that are really so long as Parquet.",
            )
    builder.end("document")
    parser.close()
    yield from _take_finished(document[0], depth, is_finished=True)


def local_name(name: str) -> str:
    """Strict and ordinary workbooks have the same elements in different namespaces."""
    return name.rpartition("}")[2]


def _refuse_deep_nesting(element: Element) -> None:
    for _ in range(_MAX_DEPTH):
        if len(element) == 0:
            return
        element = element[-1]
    raise ValueError("No workbook nests its elements so deep")


def _take_finished(parent: Element, depth: int, *, is_finished: bool) -> Iterator[tuple[Element, Element]]:
    """The parser may still be inside the last child of an unfinished element."""
    finished = len(parent) if is_finished else len(parent) - 1
    for position, child in enumerate(parent):
        if depth > 1:
            yield from _take_finished(child, depth - 1, is_finished=position < finished)
        if position < finished:
            yield parent, child
    del parent[:finished]
