"""Finds and renders the templates."""

from __future__ import annotations

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dvflow.dialects import Dialect
from dvflow.model import columns, names
from dvflow.model.vault import Settings
from dvflow.render.ledger_tables import ledger_tables
from dvflow.render.recipe import Recipe

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package; a checkout has them beside it.
TEMPLATE_DIRECTORY = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


def render(template: str, dialect: Dialect, settings: Settings, **context: Any) -> str:
    """One statement. A template under `sql/<dialect>/` wins over the portable one of the same name."""
    found = _environment().select_template([f"{dialect.name}/{template}.sql", f"{template}.sql"])
    ledger = {name: dialect.relation(table.relation) for name, table in ledger_tables(settings.schemas.ledger).items()}
    return found.render(d=dialect, recipe=Recipe(dialect, settings.hash), ledger=ledger, **context).strip()


@cache
def templates_digest() -> str:
    """Changes when a template does, so that an upgrade redeploys the views."""
    digest = hashlib.sha256()
    for path in sorted(TEMPLATE_DIRECTORY.rglob("*.sql")):
        digest.update(re.sub(rb"\r\n", b"\n", path.read_bytes()))
    return digest.hexdigest()


@cache
def _environment() -> Environment:
    # Imported here: a run with nothing to do renders nothing.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context

    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_DIRECTORY),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(names=names, TEXT=columns.TEXT, TIMESTAMP=columns.TIMESTAMP)
    environment.filters.update(
        q=pass_context(lambda context, name: context["d"].quote(getattr(name, "name", name))),
        rel=pass_context(lambda context, relation: context["d"].relation(relation)),
        lit=pass_context(lambda context, value: context["d"].literal(value)),
    )
    return environment
