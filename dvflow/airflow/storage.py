"""Takes the credentials for a source's remote files from an Airflow connection."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from airflow.sdk import BaseHook

from dvflow.errors import UsageError
from dvflow.model.source import FileOrigin, Source
from dvflow.operations import Workspace

StorageConnections = str | Mapping[str, str] | None
_PROVIDERS = {"aws": "amazon[s3fs]", "google_cloud_platform": "google", "wasb": "microsoft-azure"}


def connections_by_source(workspace: Workspace, given: StorageConnections) -> dict[str, str]:
    """Check the argument `storage_conn_id`. One name stands for every source that has remote files."""
    if isinstance(given, str):
        given = {source.name: given for source in workspace.vault.sources if source.files_url}
    by_source = dict(given or {})
    workspace.check_storage(by_source)
    if any("://" in conn_id for conn_id in by_source.values()):  # Airflow would log it, and store it with triggers
        raise UsageError("storage_conn_id= is an address", "Give the name of an Airflow connection.")
    return by_source


def storage_options(source: Source, conn_id: str) -> dict[str, Any]:
    """Look the connection up, and return the options for the source's fsspec driver."""
    from airflow.sdk.io import get_fs, has_fs  # which imports fsspec

    assert isinstance(source.origin, FileOrigin)
    protocol = source.origin.pattern.split("::")[-1].partition("://")[0]
    # A provider knows its connection's roles, tokens and endpoints. That of SFTP has another driver than fsspec's.
    if protocol not in ("sftp", "ssh") and has_fs(protocol):
        return dict(get_fs(protocol, conn_id).storage_options)
    connection = BaseHook.get_connection(conn_id)
    if provider := _PROVIDERS.get(connection.conn_type or ""):
        raise UsageError(
            f"No installed provider can open {protocol}:// with the connection '{conn_id}'",
            f"Install apache-airflow-providers-{provider}.",
        )
    options: dict[str, Any] = {"username": connection.login, "password": connection.password}
    if protocol in ("http", "https") and connection.login:
        token = base64.b64encode(f"{connection.login}:{connection.password or ''}".encode()).decode()
        options = {"headers": {"Authorization": f"Basic {token}"}}
    extras = connection.extra_dejson
    options["key_filename"] = extras.get("key_file")
    return {name: value for name, value in options.items() if value} | dict(extras.get("storage_options", {}))
