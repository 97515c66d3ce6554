"""YAML as a tree in which every scalar is text and every value knows its line.

The tree is built from the parser's events. A YAML loader would turn `NO` into false, hide duplicate keys, and recurse
without a limit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import yaml

from dvflow.manifest.report import Place, Report, quote
from dvflow.manifest.text import expand_variables

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 200_000
MERGE_KEY = "<<"  # it stays in a mapping only when the merge has failed

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HARMLESS_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "bool", "seq", "map"))}
_SYNTAX_HINTS = (
    (r"^ *\t", "Indent with spaces, not tabs."),
    (r"^ *[^\S \t]", "Indent with ordinary spaces: this line starts with another kind."),
    (r"^```", "Remove this line, which is Markdown's fence around the YAML."),
    (r"^(<{7}|={7}|>{7})", "Resolve the merge conflict."),
    (r"[\[{].*\$\{", 'Inside [...] or {...}, put a value with a variable in quotes: "${NAME}".'),
    (r"[:,\[-] *[*@`%]", "Put a value that starts with *, @, ` or % in quotes."),
    (r'".*\\', "Inside double quotes a backslash is an escape: use single quotes."),
)
_ODD_SPACE_AFTER_KEY = re.compile(r"[ -]*\w+:[^\S \t]")
_GENERAL_HINT = "Check the indentation and brackets, and put a value that contains ': ' or ' #' in quotes."


@dataclass(slots=True)
class Node:
    """One YAML value.

    Attributes:
        place: Where it starts. A mapping's value has the place of its key.
        is_reported: A mistake in it has been reported, so it is not to be read.
        is_bare: It is the missing value of a key without a colon, such as `b` in `{a: 1, b}`.
        size: The number of values in it, counting itself and expanding aliases.
        height: The number of levels below it.
    """

    value: str | list[Node] | dict[str, Node]
    place: Place
    is_reported: bool = False
    is_bare: bool = False
    size: int = 1
    height: int = 0


class _Refusal(Exception):
    """A mistake after which the rest of the file is not read. Its arguments are a place, a message and a suggestion."""


def parse(text: str, start: Place, report: Report) -> Node | None:
    """Return the tree of a file, and report its mistakes. Return None if it cannot be read as YAML."""
    try:
        return _Builder(yaml.parse(text, _PARSER), start, report).document()
    except _Refusal as refusal:
        report.add(*refusal.args)
    except yaml.MarkedYAMLError as error:
        _report_syntax(error, text.rstrip("\n").split("\n"), start, report)
    return None


def _report_syntax(error: yaml.MarkedYAMLError, lines: list[str], start: Place, report: Report) -> None:
    def line_of(mark: Any) -> int | None:
        return min(mark.line + 1, len(lines)) if mark else None

    context_line = line_of(error.context_mark)
    line = line_of(error.problem_mark) or context_line or 1
    context = f" ({error.context} that starts on line {context_line})" if context_line not in (None, line) else ""
    excerpt = lines[line - 1][:500]
    hint = next((hint for pattern, hint in _SYNTAX_HINTS if re.search(pattern, excerpt)), _GENERAL_HINT)
    for number in range(max(line - 1, 1), line + 1):  # the parser notices it only at the next key
        if _ODD_SPACE_AFTER_KEY.match(lines[number - 1]):
            hint = f"Put an ordinary space after the ':' on line {number}, which has another kind."
    report.add(start.on(line), f"Invalid YAML: {error.problem}{context}", hint)


class _Builder:
    def __init__(self, events: Iterator[Any], start: Place, report: Report) -> None:
        self._events = events
        self._start = start
        self._report = report
        self._anchors: dict[str, Node] = {}
        self._aliased_values = 0

    def document(self) -> Node:
        root = Node("", self._start)
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if root.value == "":
                    root = node
                elif node.value != "":
                    remedy = "Remove the '---' above, or move this part to a file of its own and include it."
                    raise _Refusal(node.place, "The file holds a second YAML document", remedy)
        return root

    def _node(self, event: Any, depth: int, is_key: bool = False) -> Node:
        place = self._start.on(event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), place, depth)
        _check_depth(depth, place)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value, place) if is_key else self._scalar(event.value, place)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = _collection([self._node(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)], place)
        else:
            node = _collection(self._mapping(bool(event.flow_style), depth), place)
        if event.tag not in _HARMLESS_TAGS:
            remedy = "Remove it. Use 'include' for other files, and ${NAME} for environment variables."
            self._report.add(place, f"The YAML tag {quote(event.tag)} is not supported", remedy)
            node.is_reported = True
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _scalar(self, text: str, place: Place) -> Node:
        if "${" not in text:
            return Node(text, place)
        expanded, mistakes = expand_variables(text)
        for mistake in mistakes:
            self._report.add(place, mistake.message, mistake.suggestion)
        return Node(expanded, place, is_reported=bool(mistakes))

    def _alias(self, anchor: str, place: Place, depth: int) -> Node:
        node = self._anchors.get(anchor)
        if node is None:
            remedy = f"Define &{anchor} earlier in this file, outside the value that uses it. If it is text, quote it."
            self._report.add(place, f"The alias *{anchor} has no anchor", remedy)
            return Node("", place, is_reported=True)
        _check_depth(depth + node.height, place)
        self._aliased_values += node.size
        if self._aliased_values > MAX_ALIASED_VALUES:
            message = f"Aliases expand to more than {MAX_ALIASED_VALUES:,} values"
            raise _Refusal(place, message, "Use fewer aliases of aliases, or split the file with 'include'.")
        return replace(node, place=place)

    def _mapping(self, is_flow: bool, depth: int) -> dict[str, Node]:
        inherited: dict[str, Node] = {}
        written: dict[str, Node] = {}
        for key, node in self._rejoined(list(self._pairs(is_flow, depth))):
            if key == MERGE_KEY:
                inherited = self._merged(node) | inherited
            elif key in written:
                self._duplicate(key, written[key], node, is_section=depth == 0)
            else:
                written[key] = node
        return inherited | written

    def _pairs(self, is_flow: bool, depth: int) -> Iterator[tuple[str, Node]]:
        for key_event in self._until(yaml.MappingEndEvent):
            key = self._node(key_event, depth + 1, is_key=True)
            event = next(self._events)
            node = self._node(event, depth + 1)
            if not isinstance(key.value, str):
                remedy = "Put text that starts with { or [ in quotes. For a variable, write ${NAME}."
                raise _Refusal(key.place, "A key must be text, not a list or a mapping", remedy)
            node.place = key.place
            node.is_bare = is_flow and isinstance(event, yaml.ScalarEvent) and not (event.value or event.style)
            yield key.value, node

    def _rejoined(self, pairs: list[tuple[str, Node]]) -> Iterator[tuple[str, Node]]:
        """Report `{type: decimal(12,2)}`, which YAML splits at the comma, and go on with what was meant."""
        position = 0
        while position < len(pairs):
            key, node = pairs[position]
            position += 1
            if isinstance(node.value, str) and "(" in node.value:
                pieces = [node.value]
                unclosed = _unclosed(node.value)
                while unclosed > 0 and position < len(pairs):
                    next_key, next_node = pairs[position]
                    if not next_node.is_bare:
                        break
                    pieces.append(next_key)
                    unclosed += _unclosed(next_key)
                    position += 1
                if len(pieces) > 1:
                    node.value = ",".join(pieces)
                    message = f"Inside {{...}}, YAML splits {quote(node.value)} at the comma"
                    self._report.add(node.place, message, f'Put it in quotes: "{node.value}".')
            yield key, node

    def _merged(self, node: Node) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        parts = node.value if isinstance(node.value, list) else [node]
        for part in parts:
            if isinstance(part.value, dict):
                merged |= {key: value for key, value in part.value.items() if key not in merged}
                continue
            if not part.is_reported:
                self._report.add(part.place, "'<<' merges only mappings", "Write <<: *anchor, or <<: [*one, *two].")
            merged[MERGE_KEY] = Node("", part.place, is_reported=True)
        return merged

    def _duplicate(self, key: str, first: Node, second: Node, is_section: bool) -> None:
        message = f"Duplicate key {quote(key)}, first given on line {first.place.line}"
        self._report.add(second.place, message, "Remove one, or merge the two.")
        # Keep both, so that references to what the second declares are not reported too.
        if isinstance(first.value, dict) and isinstance(second.value, dict):
            first.value = second.value | first.value
        elif is_section and isinstance(first.value, list) and isinstance(second.value, list):
            first.value = first.value + second.value


def _collection(value: list[Node] | dict[str, Node], place: Place) -> Node:
    children = value.values() if isinstance(value, dict) else value
    height = 1 + max((child.height for child in children), default=0)
    return Node(value, place, size=1 + sum(child.size for child in children), height=height)


def _check_depth(depth: int, place: Place) -> None:
    if depth > MAX_DEPTH:
        raise _Refusal(place, f"Values are nested more than {MAX_DEPTH} deep", "Check the brackets and aliases.")


def _unclosed(text: str) -> int:
    return text.count("(") - text.count(")")
