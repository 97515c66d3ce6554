"""Fills docs/python-api.md from signatures and docstrings. Griffe reads the source, so no orchestrator is imported.

The page marks a place with a module's name, which stands for its `__all__`, or with the paths of single objects.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import griffe

from scripts.pages import filled, table

ROOT = Path(__file__).resolve().parents[1]
LINE_LENGTH = 80
MAIN_NAMES = ("project", "vaultdag", "vaulttaskgroup", "vault_")  # listed first in their modules


def api_reference(page: str) -> str:
    """Return the page with its generated parts filled. Raise `ValueError` for a name without a docstring."""
    package = griffe.load("dvflow", search_paths=[ROOT], docstring_parser="google", allow_inspection=False)

    def text_for(subject: str) -> str:
        blocks: list[str] = []
        for path in subject.split():
            found = package.modules_collection[path]
            if found.is_module:
                for name in sorted(found.exports, key=lambda name: not name.lower().startswith(MAIN_NAMES)):
                    blocks += _entry(found[name], f"### `{name}`")
            else:
                blocks += _entry(found, f"### `{found.name}`", with_methods=False)
        return "\n\n".join(blocks)

    return filled(page, text_for)


def _entry(found: griffe.Object, heading: str, with_methods: bool = True) -> Iterator[str]:
    if not found.docstring:
        raise ValueError(f"{found.path} is public, and has no docstring.")
    yield heading
    sections = found.docstring.parse(warnings=False, returns_multiple_items=False, returns_named_value=False)
    has_arguments = any(section.kind == "parameters" for section in sections)
    if found.is_function or has_arguments:
        yield f"```python\n{_signature(found)}\n```"
    for section in sections:
        if section.kind == "text":
            yield section.value
        elif section.kind == "parameters":
            yield table(("Argument", "Meaning"), [(f"`{one.name}`", one.description) for one in section.value])
        elif section.kind == "attributes":
            rows = [(f"`{one.name}`", _type_of(found, one), one.description) for one in section.value]
            yield table(("Attribute", "Type", "Meaning"), rows)
        elif section.kind == "returns":
            yield f"**Returns:** {section.value[0].description}"
        elif section.kind == "raises":
            yield from (f"**Raises `{error.annotation}`:** {error.description}" for error in section.value)
    if found.is_class and with_methods:
        if _fields(found) and not has_arguments:
            yield table(("Setting", "Meaning"), map(_setting, _fields(found)))
        for method in found.members.values():
            # A method without a docstring overrides one of the orchestrator's.
            if method.is_function and method.docstring and not method.name.startswith("_"):
                yield from _entry(method, f"### `{found.name}.{method.name}`")


def _type_of(owner: griffe.Object, attribute: griffe.DocstringAttribute) -> str:
    return f"`{owner.all_members[attribute.name].annotation}`"


def _signature(found: griffe.Object) -> str:
    parts = []
    for parameter in _fields(found) or found.parameters:
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind == griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        if parameter.kind == griffe.ParameterKind.var_keyword:
            parts.append(f"**{parameter.name}")
        else:
            default = "" if parameter.default is None else f" = {_literal(found, parameter.default)}"
            parts.append(f"{parameter.name}: {parameter.annotation}{default}")
    result = f" -> {found.returns}" if found.is_function else ""
    one_line = f"{found.name}({', '.join(parts)}){result}"
    if len(one_line) <= LINE_LENGTH:
        return one_line
    return f"{found.name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){result}"


def _literal(user: griffe.Object, value: object) -> str:
    """A default as it is written. A constant's name would tell the reader nothing, so its value is shown."""
    if isinstance(value, griffe.ExprName):
        return str(user.modules_collection[value.canonical_path].value)
    return str(value)


def _fields(found: griffe.Object) -> list[griffe.Parameter]:
    """The pydantic fields of one of the Dagster classes, as the keyword arguments that they are."""
    fields = []
    for name, attribute in found.members.items():
        if attribute.is_attribute and str(attribute.value).startswith("Field("):
            *defaults, description = attribute.value.arguments
            field = griffe.Parameter(
                name,
                annotation=attribute.annotation,
                kind=griffe.ParameterKind.keyword_only,
                default=defaults[0] if defaults else None,
                docstring=griffe.Docstring(ast.literal_eval(str(description.value))),
            )
            fields.append(field)
    return fields


def _setting(field: griffe.Parameter) -> tuple[str, str]:
    meaning = field.docstring.value
    if field.default is None:
        meaning = f"**Required.** {meaning}"
    elif isinstance(field.default, str) and field.default != "None":
        meaning += f" Default: `{field.default}`."
    return f"`{field.name}`", meaning
