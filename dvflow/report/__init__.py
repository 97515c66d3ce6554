"""One self-contained HTML page about a vault. It holds no delivered value."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dvflow.operations.workspace import Database, Workspace
from dvflow.report.diagram import diagram_of
from dvflow.report.facts import gather
from dvflow.report.tables import GROUPS, model_tables
from dvflow.wording import counted

_TEMPLATES = Path(__file__).with_name("templates")


def page(workspace: Workspace, db: Database) -> str:
    vault = workspace.vault
    tables = model_tables(vault)
    with workspace.reading(db) as session:
        facts = session.retrying(lambda: gather(session, vault, tables))
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, counted=counted, moment=_moment, breakable=_breakable)
    environment.globals.update(
        asset=_asset,
        facts=facts,
        tables={table.id: table for table in tables},
        unit_tables={unit.id: table for table in tables for unit in table.units},
    )
    return environment.get_template("page.html").render(name=vault.name, groups=GROUPS, diagram=diagram_of(tables))


def _asset(name: str) -> Markup:
    """The style sheet or the script as it is written. Neither is a template, so no user's text can get into them."""
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def _number(count: int | None) -> str:
    return "" if count is None else f"{count:,}"


def _moment(time: datetime | None) -> str:
    """Shows a time to the second, and midnight as a date alone."""
    if time is None:
        return ""
    return str(time.replace(microsecond=0)).removesuffix(" 00:00:00")


def _breakable(name: str) -> Markup:
    """Escapes a name, and lets the browser wrap it after an underscore or a dot rather than within a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[_.])(?=[^_.])", name))
