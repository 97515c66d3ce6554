"""Finds and renders the templates. A project's own come first, and run in a sandbox."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.errors import UsageError
from dvflow.model.names import LEDGER_TABLES
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.peer_recipes import recipe_for

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package; a checkout has them beside it.
TEMPLATE_DIRECTORY = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def render(template: str, dialect: Dialect, settings: Settings, **context: Any) -> str:
    """One statement. A template under `sql/<dialect>/` wins over the portable one of the same name."""
    ledger = {name: dialect.relation(settings.schemas.ledger.relation(name)) for name in LEDGER_TABLES}
    with blaming(template, settings):
        found = jinja_environment(settings.templates).select_template(
            [f"{dialect.name}/{template}.sql", f"{template}.sql"]
        )
        return found.render(d=dialect, recipe=recipe_for(dialect, settings.hash), ledger=ledger, **context).strip()


def render_file(name: str, settings: Settings, context: dict[str, Any]) -> str:
    """With nothing but `context`."""
    with blaming(name, settings):
        return jinja_environment(settings.templates).get_template(name).render(context).strip()


def template_names(settings: Settings) -> list[str]:
    return sorted({path.relative_to(place).as_posix() for place in _places(settings) for path in place.rglob("*.sql")})


def sources(name: str, settings: Settings) -> list[str]:
    """The project's text, if it has one, and then dvflow's."""
    return [(place / name).read_text(encoding="utf-8-sig") for place in _places(settings) if (place / name).is_file()]


def variables(name: str, settings: Settings) -> set[str]:
    """The roots that a template reads, and neither sets nor imports."""
    from jinja2 import meta, nodes

    with blaming(name, settings):
        trees = [jinja_environment(settings.templates).parse(text) for text in sources(name, settings)]
    own = {node.target for tree in trees for node in tree.find_all(nodes.Import)}
    own |= {node.name for tree in trees for node in tree.find_all(nodes.Macro)}
    return meta.find_undeclared_variables(trees[0]) - own - {"super"}


def templates_digest(settings: Settings, paths: tuple[str, ...] = ("",)) -> str:
    """A digest that changes when a template does, so that an upgrade or an override is deployed.

    `paths` limits it to the templates whose paths start so. If the project overrides one of those, all of the project's
    templates count, since an override may include any of them.
    """
    digest = own_templates_digest(paths)
    if settings.templates and _files(Path(settings.templates), paths):
        digest += directory_digest(Path(settings.templates))
    return digest


@cache
def own_templates_digest(paths: tuple[str, ...]) -> str:
    return directory_digest(TEMPLATE_DIRECTORY, paths)


def directory_digest(directory: Path, paths: tuple[str, ...] = ("",)) -> str:
    digest = hashlib.sha256()
    for file in _files(directory, paths):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _files(directory: Path, paths: tuple[str, ...]) -> list[Path]:
    prefixes = tuple(f"{directory.as_posix()}/{path}" for path in paths)
    return sorted(file for file in directory.rglob("*.sql") if file.as_posix().startswith(prefixes))


def _places(settings: Settings) -> list[Path]:
    return [*([Path(settings.templates)] if settings.templates else []), TEMPLATE_DIRECTORY]


@contextmanager
def blaming(template: str, settings: Settings) -> Iterator[None]:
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


def jinja_environment(overrides: str | None) -> Environment:
    # Jinja notices a changed file, but not a new one that hides a template it has already read.
    return _built_environment(overrides, frozenset(Path(overrides).rglob("*.sql") if overrides else ()))


@cache
def _built_environment(overrides: str | None, files: frozenset[Path]) -> Environment:
    # Imported here: a run with nothing to do renders nothing.
    from dvflow.sqlgen.environment import build_environment

    return build_environment(TEMPLATE_DIRECTORY, overrides)
