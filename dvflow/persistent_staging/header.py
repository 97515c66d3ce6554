"""Reads the header of a family's template, which says which layer plays which part in it."""

from __future__ import annotations

import re

from dvflow.errors import UsageError
from dvflow.model.vault import SourceModel
from dvflow.sqlgen import templates

_HEADER = re.compile(r"\{#\s*roles:(.*?)#\}", re.DOTALL)


def read_header(template: str, model: SourceModel) -> dict[str, str]:
    """Returns the header's name=value pairs. An override without a header has that of the template it replaces."""
    for text in templates.sources(template, model.settings):
        if match := _HEADER.search(text):
            header = {}
            for pair in match[1].split():
                name, _, value = pair.partition("=")
                header[name] = value
            if "this" in header and "source" in header:
                return header
    raise UsageError(
        f"The template {template} does not say which layers it loads",
        "Start it like {# roles: this=staging source=landing #}.",
    )


def requested_roots(header: dict[str, str]) -> list[str]:
    """Returns the further variables that a header asks for, as in roots=workflow,step."""
    return header.get("roots", "").split(",")
