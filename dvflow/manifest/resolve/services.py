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
    """Return the alert channels. One with an empty URL is left out, so `${SLACK_URL:-}` makes a channel optional."""
    channels = Registry[Channel]("alert channel", report)
    specs = [spec for file in manifest.files for spec in file.alerts]
    for spec in specs:
        if spec.gives("url") == spec.gives("callback"):
            report.add(spec.at(), "An alert channel needs either 'url' or 'callback'", "Give exactly one.")
        elif spec.url and "://" not in spec.url:
            remedy = "Write one like slack://… or json://host/path."
            report.add(spec.at("url"), "This channel's 'url' is not an Apprise URL", remedy)
        for position, name in enumerate(spec.sources):
            sources.find(name, spec.at("sources", position))
        channels.declare(spec.name, Channel(**given(spec)), spec.at("name"))
    return tuple(channel for channel in channels.values() if channel.url or channel.callback)


def resolve_token_store(manifest: Manifest, sources: Sources, report: Report) -> Path | str | None:
    """Return the path of the built-in store's file, the module:function of the user's store, or None."""
    spec = manifest.file_with("tokens").tokens
    if spec is None:
        if not manifest.is_partial("tokens"):
            _refuse_tokenised_columns(sources, report)
        return None
    if bool(spec.path) == bool(spec.store) and not spec.has_mistake_in("path", "store"):
        report.add(spec.at(), "'tokens' needs either 'path' or 'store'", "Give exactly one.")
    return spec.at().directory / spec.path if spec.path else spec.store


def _refuse_tokenised_columns(sources: Sources, report: Report) -> None:
    for declared in sources.values():
        for column in declared.source.columns:
            if column.protection == "token":
                remedy = "Add tokens: {path: tokens.sqlite}, on a disk that every worker shares."
                report.add(declared.columns.place(column.name), "A tokenised column needs a token store", remedy)
