"""Writes values as YAML that a manifest reads back unchanged."""

from __future__ import annotations

import sys

import yaml


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """A `${` would start a variable. Only double quotes can spell a line break within one line."""
        style = None if text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text.replace("${", "$${"), style)


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(value: object) -> str:
    """Return a value as one line of YAML that may stand anywhere."""
    text = yaml.dump(
        [value], Dumper=_Dumper, default_flow_style=True, allow_unicode=True, sort_keys=False, width=sys.maxsize
    )
    return text.strip()[1:-1]
