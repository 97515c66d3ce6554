"""From the YAML tree to specs, a field at a time, so that one wrong value costs no more than itself."""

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
from dvflow.manifest.yaml_tree import Node

S = TypeVar("S", bound=Spec)

_NOTHING = ("", "~", "null")
_EXPECTED = {
    "string": "Write one value, in quotes if it starts with [ or { or contains ': '.",
    "tuple": "Write a list of names: [a], or [a, b].",
    "bool": "Write true or false.",
    "int": "Write a whole number.",
}


class _Read(NamedTuple):
    """A value, or None if nothing could be saved of it."""

    value: Any
    is_sound: bool = True


class _Field:
    """Reads one annotation: a scalar or a list of them, a spec, either of those, or a collection of specs."""

    def __init__(self, annotation: Any) -> None:
        origin, arguments = get_origin(annotation), get_args(annotation)
        self.container: Any = origin if origin is dict or (origin is tuple and _is_spec(arguments[0])) else None
        self.parts = [_Field(part) for part in arguments if part is not ...] if self.container else []
        options = arguments if origin in (Union, UnionType) else (annotation,)
        self.spec = next(filter(_is_spec, options), None)
        self.scalar: Any = next((one for one in options if one is not NoneType and not _is_spec(one)), None)

    def read(self, node: Node, key: str, report: Report) -> _Read:
        if node.is_reported:
            return _Read(None, False)
        if self.container and node.value in _NOTHING:
            return _Read(self.container())
        if self.container:
            return self._list(node, key, report) if self.container is tuple else self._mapping(node, key, report)
        if self.spec and (self.scalar is None or isinstance(node.value, dict)):
            spec = read_spec(self.spec, node, report)
            return _Read(spec, spec is not None)
        return self._scalar(node, key, report)

    def _list(self, node: Node, key: str, report: Report) -> _Read:
        if not isinstance(node.value, list):
            report.add(node.place, f"'{key}' must be a list", "Start each entry with '- ', or put them in [...].")
            return _Read(None, False)
        items = [self.parts[0].read(item, key, report) for item in node.value]
        return _Read(tuple(item.value for item in items if item.is_sound), all(item.is_sound for item in items))

    def _mapping(self, node: Node, key: str, report: Report) -> _Read:
        if not isinstance(node.value, dict):
            report.add(node.place, f"'{key}' must be a mapping", "Write one 'name: value' a line, without '- '.")
            return _Read(None, False)
        entries = {}
        for name, child in node.value.items():
            self.parts[0].read(Node(name, child.place), key, report)
            entries[name] = self.parts[1].read(child, name, report).value or ""
        return _Read(entries, entries.pop("<<", None) is None)

    def _scalar(self, node: Node, key: str, report: Report) -> _Read:
        if _holds_reported(node):
            return _Read(None, False)
        try:
            return _Read(_adapter(self.scalar).validate_python(_plain(node)))
        except ValidationError as invalid:
            for error in invalid.errors():
                item = node.value[int(error["loc"][0])] if error["loc"] and isinstance(node.value, list) else node
                report.add(item.place, *self._explain(error, key))
        # A wrong name stays as typed, so that references to it still resolve.
        keeps_text = isinstance(node.value, str) and get_args(self.scalar)[:1] == (str,)
        return _Read(node.value if keeps_text else None, False)

    def _explain(self, error: Mapping[str, Any], key: str) -> tuple[str, str]:
        given, cause = error["input"], error.get("ctx", {}).get("error")
        if isinstance(given, str) and not given.strip():
            return f"{quote(key)} is blank", "Give it a value. Quote one that starts with '#'."
        if isinstance(cause, Mistake):
            return f"{cause.message} (in {quote(key)})", cause.suggestion
        shown = quote(given) if isinstance(given, str) else "a list" if isinstance(given, list) else "a mapping"
        if get_origin(self.scalar) is not Literal:
            suggestion = _EXPECTED.get(error["type"].partition("_")[0], f"{error['msg']}.")
        elif self.spec:
            keys = ", ".join(f"{name}: ..." for name in self.spec.model_fields)
            suggestion = f"Write {' or '.join(get_args(self.scalar))}, or {{{keys}}}."
        else:
            suggestion = did_you_mean(given if isinstance(given, str) else "", get_args(self.scalar))
        return f"{quote(key)} cannot be {shown}", suggestion


def read_spec(model: type[S], node: Node, report: Report) -> S | None:
    """None if the node is not a mapping at all."""
    written = {} if node.value in _NOTHING and not _required(model) else node.value
    if not isinstance(written, dict):
        example = ", ".join(f"{key}: ..." for key in _required(model) or list(model.model_fields)[:1])
        found = "a list" if isinstance(written, list) else quote(written)
        report.add(node.place, f"Expected a mapping for {model.noun}, not {found}", f"Write it like {{{example}}}.")
        return None
    fields = _fields(model)
    known = {key: child for key, child in written.items() if key in fields}
    guessed = _guess_unknown_keys(model, written, report) if len(known) < len(written) else {}
    values: dict[str, Any] = {}
    # A merge that failed might have brought any key.
    doubted = set(fields) - set(known) if "<<" in written else set()
    for key, child in (known | guessed).items():
        # A guess may be wrong, so what is wrong with its value is not reported.
        value, is_sound = fields[key].read(child, key, Report() if key in guessed else report)
        if is_sound or value is not None:
            values[key] = value
        if not is_sound:
            doubted.add(key)
    for key in _required(model):
        if key not in values:
            if key not in doubted:
                message = f"Missing key '{key}' in {model.noun}"
                report.add(node.place, message, f"Add it. {model.model_fields[key].description}")
            values[key] = _empty(model, key)
            doubted.add(key)
    spec = model.model_construct({*known, *guessed}, **values)
    spec._node, spec._doubted = replace(node, value=known | guessed) if guessed else node, doubted
    return spec


def _guess_unknown_keys(model: type[Spec], written: dict[str, Node], report: Report) -> dict[str, Node]:
    """Reports them, and returns the values of misspelt keys under the keys that were meant."""
    guessed = {}
    for key, child in written.items():
        if key in model.model_fields or key == "<<":
            continue
        suggestion = did_you_mean(key, model.model_fields)
        if child.is_bare and not suggestion.startswith("Did"):
            suggestion = "Inside {...} a comma ends a value: put text in quotes, and a list in [...]."
        elif not suggestion.startswith("Did"):
            suggestion = f"Choose from: {', '.join(model.model_fields)}."
        report.add(child.place, f"Unknown key {quote(key)} in {model.noun}", suggestion)
        for meant in difflib.get_close_matches(key.casefold(), model.model_fields, n=1):
            if meant not in written:
                is_close = difflib.SequenceMatcher(None, key.casefold(), meant).ratio() >= 0.75
                guessed[meant] = child if is_close else replace(child, is_reported=True)
    return guessed


def _empty(model: type[Spec], key: str) -> object:
    origin = get_origin(model.model_fields[key].annotation)
    return () if origin is tuple else {} if origin is dict else ""


def _plain(node: Node) -> object:
    """No field takes a mapping or a nested list as its value, so their content is left out."""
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
