"""Finds and renders the templates. A project's own come first, and run in a sandbox."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.dialects import DIALECTS, Dialect
from dvflow.errors import UsageError, did_you_mean
from dvflow.model.vault import Settings
from dvflow.render.ledger_tables import ledger_tables
from dvflow.render.peer_recipes import recipe_for

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package; a checkout has them beside it.
TEMPLATE_DIRECTORY = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def render(template: str, dialect: Dialect, settings: Settings, **context: Any) -> str:
    """One statement. A template under `sql/<dialect>/` wins over the portable one of the same name."""
    ledger = {name: dialect.relation(table.relation) for name, table in ledger_tables(settings.schemas.ledger).items()}
    with _blaming(template, settings):
        found = _environment(settings.templates).select_template([f"{dialect.name}/{template}.sql", f"{template}.sql"])
        return found.render(d=dialect, recipe=recipe_for(dialect, settings.hash), ledger=ledger, **context).strip()


def render_file(name: str, settings: Settings, context: dict[str, Any]) -> str:
    """With nothing but `context`."""
    with _blaming(name, settings):
        return _environment(settings.templates).get_template(name).render(context).strip()


def template_names(settings: Settings) -> list[str]:
    return sorted({path.relative_to(place).as_posix() for place in _places(settings) for path in place.rglob("*.sql")})


def sources(name: str, settings: Settings) -> list[str]:
    """The project's text, if it has one, and then dvflow's."""
    return [(place / name).read_text(encoding="utf-8-sig") for place in _places(settings) if (place / name).is_file()]


def variables(name: str, settings: Settings) -> set[str]:
    """The roots that a template reads, and neither sets nor imports."""
    from jinja2 import meta, nodes

    with _blaming(name, settings):
        trees = [_environment(settings.templates).parse(text) for text in sources(name, settings)]
    own = {node.target for tree in trees for node in tree.find_all(nodes.Import)}
    own |= {node.name for tree in trees for node in tree.find_all(nodes.Macro)}
    return meta.find_undeclared_variables(trees[0]) - own - {"super"}


def idle_overrides(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each file or block of the project's that replaces nothing and that nothing includes, with what is wrong."""
    from jinja2 import meta, nodes

    if not settings.templates:
        return
    environment, ours = _environment(settings.templates), template_names(replace(settings, templates=None))
    trees = {}
    for name in (name for name in template_names(settings) if Path(settings.templates, name).is_file()):
        with _blaming(name, settings):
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
            with _blaming(name, settings):
                known = environment.get_template(parent).blocks
            for block in (one.name for one in tree.body if isinstance(one, nodes.Block) and one.name not in known):
                yield name, f"{parent} has no block {block}. {did_you_mean(block, known)}"


def templates_digest(settings: Settings) -> str:
    """Changes when a template does, so that an upgrade or an override redeploys the views."""
    return _own_digest() + (_digest(Path(settings.templates)) if settings.templates else "")


@cache
def _own_digest() -> str:
    return _digest(TEMPLATE_DIRECTORY)


def _digest(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(directory.rglob("*.sql")):
        digest.update(re.sub(rb"\r\n", b"\n", path.read_bytes()))
    return digest.hexdigest()


def _places(settings: Settings) -> list[Path]:
    return [*([Path(settings.templates)] if settings.templates else []), TEMPLATE_DIRECTORY]


@contextmanager
def _blaming(template: str, settings: Settings) -> Iterator[None]:
    """With overrides, a template's failure is a mistake of the project's, and not a fault of dvflow's."""
    from jinja2 import TemplateError

    try:
        yield
    except (TemplateError, TypeError, AttributeError, RecursionError, UnicodeDecodeError) as error:
        if not settings.templates:
            raise
        line = f", line {number}" if (number := getattr(error, "lineno", None)) else ""
        raise UsageError(
            f"The template {getattr(error, 'name', None) or template}{line} failed: {error}",
            f"Correct its override in {settings.templates}. `dvflow templates --context` shows what it is given.",
        ) from None


def _environment(overrides: str | None) -> Environment:
    # Jinja notices a changed file, but not a new one that hides a template it has already read.
    return _built_environment(overrides, frozenset(Path(overrides).rglob("*.sql") if overrides else ()))


@cache
def _built_environment(overrides: str | None, files: frozenset[Path]) -> Environment:
    # Imported here: a run with nothing to do renders nothing.
    from dvflow.render.environment import build_environment

    return build_environment(TEMPLATE_DIRECTORY, overrides)
