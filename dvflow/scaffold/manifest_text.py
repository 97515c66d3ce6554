"""Writes a proposal as a manifest that a person can read. `as_yaml` quotes the values, and this adds comments."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dvflow.manifest.writing import as_yaml
from dvflow.scaffold.model import Entry, Model
from dvflow.scaffold.sample import Sample, SampleColumn, Setting

_WIDTH = 100
_SETTINGS_IN_ORDER = (
    *("files", "table", "parts", "landing", "delivery", "applied_timestamp", "key", "previous_key"),
    *("where", "deleted_when", "truncated_when", "order_by", "hold_when", "ignore", "checks"),
)
_INTRODUCTION = (
    "Proposed from samples by `dvflow init`. Check the keys, types and names before the first real load."
    " After it, changing them needs `dvflow rebuild`."
)
_SECTIONS = {
    "hubs": "A hub lists the keys of one kind of thing. Each key is a guess from the samples.",
    "hub_sources": "The columns in which each source has a hub's key.",
    "links": "A link lists which keys occur together. Each is a guess from the names and values.",
    "satellites": "A satellite keeps the history of the other columns.",
    "dimensions": "A dimension is a table for reports, with a row for each version. Remove the # to build one.",
}


def manifest_text(name: str, samples: Sequence[Sample], model: Model) -> str:
    lines = ["# yaml-language-server: $schema=manifest.schema.json", *_comment(_INTRODUCTION), f"name: {as_yaml(name)}"]
    tables = [sample.settings["table"].value for sample in samples if sample.is_table]
    source_schemas = {table.split(".")[-2].lower() for table in tables}
    if taken := [layer for layer in ("landing", "staging", "vault", "errors", "marts") if layer in source_schemas]:
        lines += _comment("These layers are kept apart from the source tables.")
        lines.append(f"schemas: {as_yaml({layer: f'dv_{layer}' for layer in taken})}")
    lines += ["", "badges:", "  - {badge: src, description: The system that the data comes from}", "", "sources:"]
    for sample in samples:
        lines += [*_source(sample), ""]
    for section, explanation in _SECTIONS.items():
        entries: list[Entry] = getattr(model, section)
        if entries:
            only_suggested = all(entry.is_suggested for entry in entries)
            lines += [*_comment(explanation), f"{'# ' if only_suggested else ''}{section}:"]
            for entry in entries:
                lines += _entry(entry, only_suggested)
            lines.append("")
    return "\n".join(lines)


def _source(sample: Sample) -> Iterator[str]:
    if sample.tool:
        yield from _comment(f"This has the columns of {sample.tool}. See docs/replication-tools.md.", "  ")
    for doubt in sample.doubts:
        yield from _comment(f"Check: {doubt}", "  ")
    yield f"  - name: {as_yaml(sample.name)}"
    yield "    badge: src"
    yield from _settings({key: sample.settings[key] for key in _SETTINGS_IN_ORDER if key in sample.settings}, "    ")
    if any(not setting.is_open for setting in sample.read.values()):
        yield "    read:"
        yield from _settings(sample.read, "      ")
    elif sample.read:
        for setting in sample.read.values():
            yield from _comment(f"To decide: {setting.why}", "    ")
        yield f"    # read: {as_yaml({key: setting.value for key, setting in sample.read.items()})}"
    yield "    columns:"
    for column in sample.columns:
        remark = f"  # Looks personal ({column.personal}): consider pii: true." if column.personal else ""
        yield f"      {as_yaml(column.name)}: {as_yaml(_column(column))}{'' if column in sample.key else remark}"


def _settings(settings: Mapping[str, Setting], indent: str) -> Iterator[str]:
    for key, setting in settings.items():
        label = "To decide: " if setting.is_open else "A guess. " if setting.is_guess else ""
        line = f"{indent}{'# ' if setting.is_open else ''}{key}: {as_yaml(setting.value)}"
        remark = f"{line}  # {label}{setting.why}"
        if setting.why and len(remark) <= _WIDTH and remark.isprintable() and not setting.is_open:
            yield remark
        else:
            yield from _comment(label + setting.why, indent)
            yield line


def _column(column: SampleColumn) -> object:
    options = ({"aliases": column.aliases} if column.aliases else {}) | column.options
    return {"type": str(column.type), **options} if options else str(column.type)


def _entry(entry: Entry, is_in_commented_section: bool) -> Iterator[str]:
    yield from _comment(entry.why, "  ")
    lines = [f"- {as_yaml(entry.keys)}"]
    if len(lines[0]) > _WIDTH - 4:
        lines = [f"  {line}" for key, value in entry.keys.items() for line in _block(key, value)]
        lines[0] = f"- {lines[0].lstrip()}"
    start = "#   " if is_in_commented_section else "  # " if entry.is_suggested else "  "
    yield from (start + line for line in lines)


def _block(key: str, value: Any) -> list[str]:
    line = f"{key}: {as_yaml(value)}"
    if key == "participants":
        return [f"{key}:", *(f"  - {as_yaml(item)}" for item in value)]
    if isinstance(value, list):  # of names, which have no spaces
        return textwrap.wrap(line, _WIDTH - 4, subsequent_indent="  ", break_long_words=False)
    return [line]


def _comment(text: str, indent: str = "") -> list[str]:
    """A comment may quote a header, whose line break would end it."""
    plain = re.sub(r"[^ -~]", lambda found: found[0] if found[0].isprintable() else " ", text)
    start = f"{indent}# "
    return textwrap.wrap(plain, _WIDTH, initial_indent=start, subsequent_indent=start, break_on_hyphens=False)
