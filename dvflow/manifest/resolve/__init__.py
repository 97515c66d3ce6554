"""Turns specs into the model. Each step follows one section's references, and reports what does not fit."""

from __future__ import annotations

import hashlib
import platform
from dataclasses import replace
from pathlib import Path

from dvflow.manifest.includes import Manifest
from dvflow.manifest.report import Report
from dvflow.manifest.resolve.bridges import with_implied_satellites
from dvflow.manifest.resolve.dedup import resolve_dedups
from dvflow.manifest.resolve.derived import with_derived
from dvflow.manifest.resolve.hubs import Hubs
from dvflow.manifest.resolve.links import Links
from dvflow.manifest.resolve.references import resolve_references
from dvflow.manifest.resolve.satellites import Satellites
from dvflow.manifest.resolve.services import resolve_channels, resolve_token_store
from dvflow.manifest.resolve.settings import resolve_name, resolve_settings
from dvflow.manifest.resolve.sources import resolve_sources
from dvflow.manifest.resolve.storage import with_named_tables
from dvflow.manifest.resolve.whole import check_whole
from dvflow.model.fingerprints import fingerprint
from dvflow.model.vault import ManifestCopy, Vault


def resolve(manifest: Manifest, report: Report) -> Vault:
    """Build the vault from a manifest's specs. It is fit for use only if nothing was reported."""
    dedups = resolve_dedups(manifest, report)
    sources = resolve_sources(manifest, dedups, report)
    hubs = Hubs(manifest, sources, report)
    links = Links(manifest, sources, hubs, report)
    hubs.report_unfed()
    satellites = Satellites(manifest, sources, hubs, links, report)
    vault = Vault(
        name=resolve_name(manifest, report),
        directory=manifest.root.directory,
        settings=resolve_settings(manifest, report),
        sources=tuple(declared.source for declared in sources.values()),
        hubs=hubs.registry.values(),
        hub_feeds=tuple(hubs.feeds),
        links=tuple(declared.link for declared in links.registry.values()),
        link_feeds=tuple(links.feeds.values()),
        satellites=(*satellites.registry.values(), *resolve_references(manifest, sources, report)),
        dedups=dedups,
        channels=resolve_channels(manifest, sources, report),
        token_store=resolve_token_store(manifest, sources, report),
    )
    satellites.report_idle_trackers(vault)
    if report.is_empty:  # the remaining steps rely on a raw vault without mistakes
        vault = with_named_tables(manifest, vault, report)
        vault = with_implied_satellites(with_derived(manifest, vault, report))
        check_whole(vault, sources, report)
    copy = ManifestCopy(fingerprint(platform.node(), str(manifest.path)), manifest.saved_at)
    file_name = Path(manifest.root.file).name
    return replace(vault, digest=_digest(manifest, vault), copy=copy, files=manifest.originals, file_name=file_name)


def _digest(manifest: Manifest, vault: Vault) -> str:
    rules = "".join(query.fingerprint for query in vault.queries)
    return hashlib.sha256(b"\0".join([*manifest.contents, rules.encode()])).hexdigest()
