"""Turns the YAML tree into specs. It reads one field at a time, so that a wrong value does not hide the others."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from dvflow.errors import did_you_mean
from dvflow.manifest.report import Mistake, Report, quote
from dvflow.manifest.spec import Spec
from dvflow.manifest.yaml_tree import MERGE_KEY, Node

S = TypeVar("S", bound=Spec)

_NOTHING = ("", "~", "null")
_EXPECTED = {
    "string": "Write one value, in quotes if it starts with [ or { or contains ': '.",
    "tuple": "Write a list of names: [a], or [a, b].",
    "bool": "Write true or false.",
    "int": "Write a whole number.",
}


class _Read(NamedTuple):
    """The result of reading a node. If it is not valid, `value` is the part that is still of use, or None."""

    value: Any
    is_valid: bool = True


_UNREADABLE = _Read(None, is_valid=False)


class _Field:
    """Reads the values of one type annotation.

    Attributes:
        container: `dict` for a mapping, `tuple` for a list of specs, and otherwise None.
        parts: The readers of a list's items, or of a mapping's keys and values.
        spec: The spec class that the value may be.
        scalar: The type that pydantic checks the value against if it is not a spec. It may be a list of names.
    """

    def __init__(self, annotation: Any) -> None:
        origin, arguments = get_origin(annotation), get_args(annotation)
        self.container: Any = None
        self.parts: list[_Field] = []
        if origin is dict or (origin is tuple and _is_spec(arguments[0])):
            self.container = origin
            self.parts = [_Field(part) for part in arguments if part is not ...]
        options = arguments if origin in (Union, UnionType) else (annotation,)
        self.spec = next(filter(_is_spec, options), None)
        self.scalar: Any = next((option for option in options if option is not NoneType and not _is_spec(option)), None)

    def read(self, node: Node, key: str, report: Report) -> _Read:
        if node.is_reported:
            return _UNREADABLE
        if self.container and node.value in _NOTHING:
            return _Read(self.container())
        if self.container:
            return self._list(node, key, report) if self.container is tuple else self._mapping(node, key, report)
        if self.spec and (self.scalar is None or isinstance(node.value, dict)):
            spec = read_spec(self.spec, node, report)
            return _Read(spec, is_valid=spec is not None)
        return self._scalar(node, key, report)

    def _list(self, node: Node, key: str, report: Report) -> _Read:
        if not isinstance(node.value, list):
            report.add(node.place, f"'{key}' must be a list", "Start each entry with '- ', or put them in [...].")
            return _UNREADABLE
        (item_field,) = self.parts
        items = [item_field.read(item, key, report) for item in node.value]
        valid = tuple(item.value for item in items if item.is_valid)
        return _Read(valid, is_valid=len(valid) == len(items))

    def _mapping(self, node: Node, key: str, report: Report) -> _Read:
        if not isinstance(node.value, dict):
            report.add(node.place, f"'{key}' must be a mapping", "Write one 'name: value' a line, without '- '.")
            return _UNREADABLE
        name_field, value_field = self.parts
        entries = {}
        for name, child in node.value.items():
            name_field.read(Node(name, child.place), key, report)
            entries[name] = value_field.read(child, name, report).value or ""
        has_failed_merge = entries.pop(MERGE_KEY, None) is not None
        return _Read(entries, is_valid=not has_failed_merge)

    def _scalar(self, node: Node, key: str, report: Report) -> _Read:
        if _holds_reported(node):
            return _UNREADABLE
        try:
            return _Read(_adapter(self.scalar).validate_python(_plain(node)))
        except ValidationError as invalid:
            for error in invalid.errors():
                item = node.value[int(error["loc"][0])] if error["loc"] and isinstance(node.value, list) else node
                report.add(item.place, *self._explain(error, key))
        # A wrong name stays as typed, so that references to it still resolve.
        if isinstance(node.value, str) and get_args(self.scalar)[:1] == (str,):
            return _Read(node.value, is_valid=False)
        return _UNREADABLE

    def _explain(self, error: Mapping[str, Any], key: str) -> tuple[str, str]:
        """Turn one of pydantic's errors into a message and a suggestion."""
        given = error["input"]
        cause = error.get("ctx", {}).get("error")
        if isinstance(given, str) and not given.strip():
            return f"{quote(key)} is blank", "Give it a value. Quote one that starts with '#'."
        if isinstance(cause, Mistake):
            return f"{cause.message} (in {quote(key)})", cause.suggestion
        if get_origin(self.scalar) is not Literal:
            suggestion = _EXPECTED.get(error["type"].partition("_")[0], f"{error['msg']}.")
        elif self.spec:
            keys = ", ".join(f"{name}: ..." for name in self.spec.model_fields)
            suggestion = f"Write {' or '.join(get_args(self.scalar))}, or {{{keys}}}."
        else:
            suggestion = did_you_mean(given if isinstance(given, str) else "", get_args(self.scalar))
        return f"{quote(key)} cannot be {_describe(given)}", suggestion


def read_spec(model: type[S], node: Node, report: Report) -> S | None:
    """Read a mapping into a spec, and report its mistakes. Return None if the node is not a mapping at all."""
    written = {} if node.value in _NOTHING and not _required(model) else node.value
    if not isinstance(written, dict):
        example = ", ".join(f"{key}: ..." for key in _required(model) or list(model.model_fields)[:1])
        message = f"Expected a mapping for {model.noun}, not {_describe(written)}"
        report.add(node.place, message, f"Write it like {{{example}}}.")
        return None
    fields = _fields(model)
    known = {key: child for key, child in written.items() if key in fields}
    guessed = _guess_unknown_keys(model, written, report) if len(known) < len(written) else {}
    values: dict[str, Any] = {}
    # A merge that failed might have brought any key.
    keys_with_mistakes = set(fields) - set(known) if MERGE_KEY in written else set()
    for key, child in (known | guessed).items():
        # A guess may be wrong, so what is wrong with its value is not reported.
        value, is_valid = fields[key].read(child, key, Report() if key in guessed else report)
        if is_valid or value is not None:
            values[key] = value
        if not is_valid:
            keys_with_mistakes.add(key)
    for key in _required(model):
        if key not in values:
            if key not in keys_with_mistakes:
                message = f"Missing key '{key}' in {model.noun}"
                report.add(node.place, message, f"Add it. {model.model_fields[key].description}")
            values[key] = _empty(model, key)
            keys_with_mistakes.add(key)
    spec = model.model_construct({*known, *guessed}, **values)
    spec._node = replace(node, value=known | guessed) if guessed else node
    spec._keys_with_mistakes = keys_with_mistakes
    return spec


def _guess_unknown_keys(model: type[Spec], written: dict[str, Node], report: Report) -> dict[str, Node]:
    """Report each unknown key, and return the values of the misspelt ones under the keys that were probably meant."""
    guessed = {}
    for key, child in written.items():
        if key in model.model_fields or key == MERGE_KEY:
            continue
        nearest = difflib.get_close_matches(key.casefold(), model.model_fields, n=1)
        if nearest:
            suggestion = did_you_mean(key, nearest)
        elif child.is_bare:
            suggestion = "Inside {...} a comma ends a value: put text in quotes, and a list in [...]."
        else:
            suggestion = f"Choose from: {', '.join(model.model_fields)}."
        report.add(child.place, f"Unknown key {quote(key)} in {model.noun}", suggestion)
        if nearest and nearest[0] not in written:
            meant = nearest[0]
            is_close = difflib.SequenceMatcher(None, key.casefold(), meant).ratio() >= 0.75
            guessed[meant] = child if is_close else replace(child, is_reported=True)
    return guessed


def _describe(value: object) -> str:
    if isinstance(value, str):
        return quote(value)
    return "a list" if isinstance(value, list) else "a mapping"


def _empty(model: type[Spec], key: str) -> object:
    origin = get_origin(model.model_fields[key].annotation)
    return origin() if origin in (tuple, dict) else ""


def _plain(node: Node) -> object:
    """Return a node's value for pydantic. No scalar field takes a mapping or a nested list, so those are left empty."""
    if isinstance(node.value, list):
        return [item.value if isinstance(item.value, str) else type(item.value)() for item in node.value]
    return node.value if isinstance(node.value, str) else {}


def _holds_reported(node: Node) -> bool:
    return isinstance(node.value, list) and any(item.is_reported for item in node.value)


def _is_spec(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Spec)


@cache
def _fields(model: type[Spec]) -> dict[str, _Field]:
    return {key: _Field(field.rebuild_annotation()) for key, field in model.model_fields.items()}


@cache
def _required(model: type[Spec]) -> tuple[str, ...]:
    return tuple(key for key, field in model.model_fields.items() if field.is_required())


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
