"""What lies outside the warehouse: alert channels and the token store."""

from __future__ import annotations

from pathlib import Path

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report
from dvflow.manifest.resolve.registry import Registry
from dvflow.manifest.resolve.settings import given
from dvflow.manifest.resolve.sources import Sources
from dvflow.model.alerting import Channel


def resolve_channels(manifest: Manifest, sources: Sources, report: Report) -> tuple[Channel, ...]:
    """A channel whose URL is empty is switched off, so that `${SLACK_URL:-}` serves where there is none."""
    channels = Registry[Channel]("alert channel", report)
    for spec in (spec for file in manifest.files for spec in file.alerts):
        if spec.gives("url") == spec.gives("callback"):
            report.add(spec.at(), "An alert channel needs either 'url' or 'callback'", "Give exactly one.")
        elif spec.url and "://" not in spec.url:
            report.add(spec.at("url"), "This is not an Apprise URL", "Write one like slack://… or json://host/path.")
        for position, name in enumerate(spec.sources):
            sources.find(name, spec.at("sources", position))
        channels.declare(spec.name, Channel(**given(spec)), spec.at("name"))
    return tuple(channel for channel in channels.values() if channel.url or channel.callback)


def resolve_token_store(manifest: Manifest, sources: Sources, report: Report) -> Path | str | None:
    spec = manifest.giving("tokens").tokens
    if spec and bool(spec.path) == bool(spec.store) and not spec.doubts("path", "store"):
        report.add(spec.at(), "'tokens' needs either 'path' or 'store'", "Give exactly one.")
    for declared in sources.values() if not spec and not manifest.doubts("tokens") else ():
        for column in (column for column in declared.source.columns if column.protection == "token"):
            remedy = "Add tokens: {path: tokens.sqlite}, on a disk that every worker shares."
            report.add(declared.columns.place(column.name), "A tokenised column needs a token store", remedy)
    return None if spec is None else spec.at().directory / spec.path if spec.path else spec.store
