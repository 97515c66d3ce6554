"""Finds the template overrides of a project that have no effect."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jinja2 import meta, nodes

from dvflow.engines import DIALECTS
from dvflow.errors import did_you_mean
from dvflow.model.vault import Settings
from dvflow.sqlgen.templates import blaming, jinja_environment, sources, template_names


def idle_overrides(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each file or block of the project's that replaces nothing and that nothing includes, with what is wrong."""
    if not settings.templates:
        return
    environment, ours = jinja_environment(settings.templates), template_names(replace(settings, templates=None))
    trees = {}
    for name in (name for name in template_names(settings) if Path(settings.templates, name).is_file()):
        with blaming(name, settings):
            trees[name] = environment.parse(sources(name, settings)[0])
    used = {name for tree in trees.values() for name in meta.find_referenced_templates(tree)}
    for name, tree in trees.items():
        folder, _, rest = name.partition("/")
        is_artefact = folder == "family" and rest.partition("/")[0] in DIALECTS
        if not (name in ours or name in used or is_artefact or (folder in DIALECTS and rest in ours)):
            yield name, f"dvflow has no template {name}. {did_you_mean(name, ours)}"
        for parent in (
            node.template.value for node in tree.find_all(nodes.Extends) if isinstance(node.template, nodes.Const)
        ):
            with blaming(name, settings):
                known = environment.get_template(parent).blocks
            for block in (one.name for one in tree.body if isinstance(one, nodes.Block) and one.name not in known):
                yield name, f"{parent} has no block {block}. {did_you_mean(block, known)}"
