"""Finds the template overrides that have no effect (DV-TPL-UNUSED) or read what they are not given (DV-TPL-ROOT)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, meta, nodes

from dvflow.engines import DIALECTS
from dvflow.errors import did_you_mean
from dvflow.lint.statement import Violation
from dvflow.model.vault import Settings, Vault
from dvflow.persistent_staging.projection import undeclared_roots
from dvflow.sqlgen.templates import blaming, jinja_environment, sources, template_names


def check(vault: Vault) -> Iterator[Violation]:
    for name, problem in _idle_overrides(vault.settings):
        yield Violation("DV-TPL-UNUSED", "warning", name, 1, "This override has no effect", problem)
    yield from _check_roots(vault)


def _idle_overrides(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yields the name and the problem of each file or block that replaces nothing and that nothing includes."""
    if not settings.templates:
        return
    environment = jinja_environment(settings.templates)
    built_in = template_names(replace(settings, templates=None))
    trees = {}
    for name in template_names(settings):
        if Path(settings.templates, name).is_file():
            with blaming(name, settings):
                trees[name] = environment.parse(sources(name, settings)[0])
    included = {name for tree in trees.values() for name in meta.find_referenced_templates(tree)}
    for name, tree in trees.items():
        if name not in included and not _is_rendered(name, built_in):
            yield name, f"dvflow has no template {name}. {did_you_mean(name, built_in)}"
        for problem in _unknown_blocks(name, tree, environment, settings):
            yield name, problem


def _is_rendered(name: str, built_in: list[str]) -> bool:
    """Whether dvflow looks for a template of this name."""
    folder, _, rest = name.partition("/")
    replaces_for_one_dialect = folder in DIALECTS and rest in built_in
    # Every template under family/<dialect>/ becomes a script, whatever its name.
    is_script = folder == "family" and rest.partition("/")[0] in DIALECTS
    return name in built_in or replaces_for_one_dialect or is_script


def _unknown_blocks(name: str, tree: nodes.Template, environment: Environment, settings: Settings) -> Iterator[str]:
    """Describes each block of an override that the template which it extends does not have."""
    for extends in tree.find_all(nodes.Extends):
        if not isinstance(extends.template, nodes.Const):
            continue
        parent = extends.template.value
        with blaming(name, settings):
            parent_blocks = environment.get_template(parent).blocks
        for node in tree.body:
            if isinstance(node, nodes.Block) and node.name not in parent_blocks:
                yield f"{parent} has no block {node.name}. {did_you_mean(node.name, parent_blocks)}"


def _check_roots(vault: Vault) -> Iterator[Violation]:
    """Checks the templates of persistent staging against the first source that uses them."""
    model = next((model for model in vault.source_models.values() if model.source.family), None)
    if model is None:
        return
    for name in template_names(vault.settings):
        if not name.startswith("family/") or "extraction" in name:
            continue
        for root in undeclared_roots(name, model):
            message = f"This template reads '{root}', which is not one of its roots"
            yield Violation("DV-TPL-ROOT", "warning", name, 1, message, "Use a declared root.")
