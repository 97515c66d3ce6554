"""Where a task runs its statements. A connection is looked up when a task runs, never while a DAG is parsed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseHook

from dvflow.airflow.storage import storage_options
from dvflow.errors import UsageError
from dvflow.operations import Workspace
from dvflow.project import Database

if TYPE_CHECKING:
    from dvflow.engines import Address
    from dvflow.session import RunOptions

_POSTGRES_EXTRAS = (
    "service",
    "sslmode",
    "sslcert",
    "sslkey",
    "sslrootcert",
    "options",
    "connect_timeout",
    "target_session_attrs",
)
_SNOWFLAKE_EXTRAS = (
    "account",
    "warehouse",
    "database",
    "role",
    "region",
    "authenticator",
    "token",
    "token_file_path",
    "host",
    "port",
    "protocol",
    "private_key_file",
    "session_parameters",
    "disable_ocsp_checks",
    "platform_detection_timeout_seconds",
    "workload_identity_provider",
)


@dataclass(frozen=True)
class Warehouse:
    """The database of a task: an address, an Airflow connection, or with neither the project's default.

    `storage_conn_ids` has, by source, the connection for its remote files.
    """

    db: Database = field(default=None, repr=False)
    conn_id: str | None = None
    storage_conn_ids: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.db and self.conn_id:
            raise UsageError("Both db= and conn_id= are given", "Keep one.")
        if self.conn_id and "://" in self.conn_id:  # Airflow would log it, and store it with each trigger
            raise UsageError("conn_id= is an address, and not the name of a connection", "Give an address as db=.")

    def address(self) -> Database | Address:
        return _address_of(self.conn_id) if self.conn_id else self.db

    def with_storage(self, workspace: Workspace, options: RunOptions, sources: Iterable[str | None]) -> RunOptions:
        """Return the options with the credentials for the files of those sources."""
        credentials = {
            source: storage_options(workspace.source_model(source).source, self.storage_conn_ids[source])
            for source in sources
            if source and source in self.storage_conn_ids
        }
        return replace(options, storage_options=credentials)

    def for_trigger(self, source: str | None) -> dict[str, Any] | None:
        """Return the connections for a trigger, or None if Airflow would then store a secret with the trigger."""
        from dvflow.engines import parse_address

        db = os.fspath(self.db) if self.db else None
        if db and parse_address(db).has_secret:
            return None
        return {"db": db, "conn_id": self.conn_id, "storage_conn_id": self.storage_conn_ids.get(source or "")}


def _address_of(conn_id: str) -> Address:
    from dvflow.engines import Address, parse_address
    from dvflow.engines.postgres.address import only_database

    connection = BaseHook.get_connection(conn_id)
    extras = {
        key.removeprefix("extra__snowflake__"): value
        for key, value in connection.extra_dejson.items()
        if value not in (None, "")
    }
    login = {"user": connection.login, "password": connection.password}
    if connection.conn_type in ("postgres", "postgresql"):
        host, port = connection.host or extras.get("host"), connection.port or extras.get("port")
        database = only_database([connection.schema, extras.get("dbname"), extras.get("database")])
        _refuse_address_in_field(conn_id, host=host, database=database)
        place = {"host": host, "port": port, "dbname": database}
        options = {**login, **place, **{key: extras[key] for key in _POSTGRES_EXTRAS if key in extras}}
        label = f"postgresql://{host or ''}:{port or 5432}/{database or ''}"
        return Address("postgres", label, "", {key: value for key, value in options.items() if value})
    if connection.conn_type == "snowflake":
        _refuse_address_in_field(conn_id, account=extras.get("account"), host=extras.get("host"))
        options = _snowflake_options(login, extras)
        return Address("snowflake", f"snowflake://{extras.get('account', conn_id)}", "", options)
    if connection.conn_type == "duckdb" and connection.host:
        return parse_address(connection.host)
    raise UsageError(
        f"The connection '{conn_id}' is of type {connection.conn_type}",
        "Use postgres, snowflake, or duckdb with the file's path as its host.",
    )


def _refuse_address_in_field(conn_id: str, **fields: str | None) -> None:
    """These fields are shown in logs and lineage, so a whole address in one of them would show its password."""
    from dvflow.engines.address import has_secret_setting

    for name, value in fields.items():
        # One colon is in a URL or in USER:PASSWORD. An IPv6 address has more.
        if value and (value.count(":") == 1 or "://" in value or "@" in value or has_secret_setting(value)):
            raise UsageError(
                f"The {name} of the connection '{conn_id}' holds more than a name",
                "Give the host, database, login and password each in its own field.",
            )


def _snowflake_options(login: dict[str, Any], extras: dict[str, Any]) -> dict[str, Any]:
    """Turn a connection's fields into the driver's options.

    The fields mean what they do to Airflow's own Snowflake hook: with a key, the password is its passphrase.
    """
    options = {key: value for key, value in login.items() if value is not None}
    options |= {key: extras[key] for key in _SNOWFLAKE_EXTRAS if key in extras}
    if content := extras.get("private_key_content"):
        import base64

        from cryptography.hazmat.primitives import serialization

        passphrase = options.pop("password", None)
        try:
            pem = content.encode() if "-----" in content else base64.b64decode(content)
            options["private_key"] = serialization.load_pem_private_key(pem, passphrase and passphrase.encode())
        except (ValueError, TypeError):
            raise UsageError("The connection's private key cannot be read", "Check it, and its passphrase.") from None
    elif "private_key_file" in options and "password" in options:
        options["private_key_file_pwd"] = options.pop("password")
    elif str(options.get("authenticator")).lower() == "programmatic_access_token" and "password" in options:
        options["token"] = options.pop("password")
    return options
