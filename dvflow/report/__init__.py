"""One self-contained HTML page about a vault. It holds no delivered value."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dvflow.operations.workspace import Database, Workspace
from dvflow.report.facts import gather
from dvflow.report.graphs import model_graph, unit_graph


def page(workspace: Workspace, db: Database) -> str:
    with workspace.reading(db) as session:
        facts = session.retrying(lambda: gather(session, workspace.vault))
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, moment=_moment)
    graphs = {"Model": model_graph(workspace.vault), "Units": unit_graph(workspace.units)}
    return environment.get_template("page.html").render(name=workspace.vault.name, facts=facts, graphs=graphs)


def _number(count: int | None) -> str:
    return "" if count is None else f"{count:,}"


def _moment(time: datetime | None) -> str:
    """Shows a time to the second, and midnight as a date alone."""
    if time is None:
        return ""
    return str(time.replace(microsecond=0)).removesuffix(" 00:00:00")
