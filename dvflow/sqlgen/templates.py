"""Finds and renders the templates. A project's own come first, and run in a sandbox."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.decoding import decode_or_refuse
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
    """Renders one statement. A template under `sql/<dialect>/` wins over the portable one of the same name."""
    ledger = {name: dialect.relation(settings.schemas.ledger.relation(name)) for name in LEDGER_TABLES}
    with blaming(template, settings):
        candidates = [f"{dialect.name}/{template}.sql", f"{template}.sql"]
        chosen = jinja_environment(settings.templates).select_template(candidates)
        return chosen.render(d=dialect, recipe=recipe_for(dialect, settings.hash), ledger=ledger, **context).strip()


def render_file(name: str, settings: Settings, context: dict[str, Any]) -> str:
    """Renders the template with exactly this file name, and gives it nothing but `context`."""
    with blaming(name, settings):
        return jinja_environment(settings.templates).get_template(name).render(context).strip()


def template_names(settings: Settings) -> list[str]:
    """The sorted file names of dvflow's templates and the project's."""
    names: set[str] = set()
    for directory in _directories(settings):
        names.update(file.relative_to(directory).as_posix() for file in directory.rglob("*.sql"))
    return sorted(names)


def sources(name: str, settings: Settings) -> list[str]:
    """The texts of a template: first the project's override, if there is one, and then dvflow's."""
    files = [directory / name for directory in _directories(settings)]
    return [decode_or_refuse(file.read_bytes(), f"the template {file}") for file in files if file.is_file()]


def variables(name: str, settings: Settings) -> set[str]:
    """The names that a template reads from its context, without those that it sets or imports itself."""
    from jinja2 import meta, nodes

    with blaming(name, settings):
        trees = [jinja_environment(settings.templates).parse(text) for text in sources(name, settings)]
    defined = {node.target for tree in trees for node in tree.find_all(nodes.Import)}
    defined |= {node.name for tree in trees for node in tree.find_all(nodes.Macro)}
    return meta.find_undeclared_variables(trees[0]) - defined - {"super"}


def templates_digest(settings: Settings, paths: tuple[str, ...] = ("",)) -> str:
    """A digest that changes when a template does, so that an upgrade or an override is deployed.

    It covers the templates whose paths start with one of `paths`. If the project overrides one of those, all of the
    project's templates count, since an override may include any of them.
    """
    digest = own_templates_digest(paths)
    if settings.templates and _files(Path(settings.templates), paths):
        digest += directory_digest(Path(settings.templates))
    return digest


def is_overridden(dialect: Dialect, settings: Settings, paths: tuple[str, ...]) -> bool:
    """Whether the project has a template of its own whose path starts with one of `paths`."""
    of_dialect = (f"{dialect.name}/{path}" for path in paths)
    return bool(settings.templates and _files(Path(settings.templates), (*paths, *of_dialect)))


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


def _directories(settings: Settings) -> list[Path]:
    if settings.templates:
        return [Path(settings.templates), TEMPLATE_DIRECTORY]
    return [TEMPLATE_DIRECTORY]


@contextmanager
def blaming(template: str, settings: Settings) -> Iterator[None]:
    """Reports a template's failure as a `UsageError` if the project has overrides, which are the likely cause."""
    from jinja2 import TemplateError

    try:
        yield
    except (TemplateError, TypeError, AttributeError, RecursionError) as error:
        if not settings.templates:
            raise
        name = getattr(error, "name", None) or template
        line_number = getattr(error, "lineno", None)
        place = f"{name}, line {line_number}" if line_number else name
        raise UsageError(
            f"The template {place} failed: {error}",
            f"Correct its override in {settings.templates}. `dvflow templates --context` shows what it is given.",
        ) from None


def jinja_environment(overrides: str | None) -> Environment:
    # Jinja notices a changed file, but not a new one that hides a template it has already read.
    return _built_environment(overrides, frozenset(Path(overrides).rglob("*.sql") if overrides else ()))


@cache
def _built_environment(overrides: str | None, files: frozenset[Path]) -> Environment:
    # `files` only serves as part of the cache's key.
    # Imported here: a run with nothing to do renders nothing.
    from dvflow.sqlgen.environment import build_environment

    return build_environment(TEMPLATE_DIRECTORY, overrides)
