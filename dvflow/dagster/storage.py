"""The storage options of a `VaultResource`, whose secrets are named environment variables until they are used."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

import dagster as dg

from dvflow.errors import UsageError

_SECRET_NAME = re.compile(
    r"(?i)secret|passw|passphrase|token|credential|connection_string|authorization|cookie|(_|-|api|^p)key$"
)
# These stand for a way to log in to Google Cloud Storage.
_LOGIN_METHODS = ("anon", "cloud", "google_default", "cache")


def as_setting(source: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return a source's options as Dagster may store and show them, with each variable as `{"env": NAME}`."""
    if not isinstance(options, Mapping):
        raise UsageError(
            f"The storage option '{source}' belongs to no source",
            "Put each source's options under its name, like {'orders': {'secret': dg.EnvVar('NAME')}}.",
        )
    setting: dict[str, Any] = {}
    for name, value in options.items():
        if isinstance(value, dg.EnvVar):
            setting[name] = {"env": value.env_var_name}
        elif isinstance(value, Mapping):
            setting[name] = as_setting(source, value)
        elif isinstance(value, str) and _SECRET_NAME.search(name) and value not in _LOGIN_METHODS:
            raise UsageError(
                f"Dagster would show the storage option '{name}' of source '{source}', which is a secret",
                "Give it as dg.EnvVar('NAME'), or in YAML as {env: NAME}.",
            )
        else:
            setting[name] = value
    return setting


def resolved(source: str, setting: Any) -> Any:
    """Return a source's setting with the value of each variable in its place."""
    if not isinstance(setting, Mapping):
        return setting
    if set(setting) != {"env"}:
        return {name: resolved(source, value) for name, value in setting.items()}
    if setting["env"] not in os.environ:
        raise UsageError(
            f"The storage of source '{source}' needs the environment variable {setting['env']}, which is not set",
            "Set it where Dagster executes runs, and where it evaluates sensors.",
        )
    return os.environ[setting["env"]]
