"""Turns what a storage's driver raises into dvflow's errors. The drivers have no base class for their errors."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from dvflow.errors import HeldError
from dvflow.intake.found_file import StorageError, StorageUnavailableError, without_secrets

_log = logging.getLogger("dvflow")
# The drivers cannot be imported to compare classes, so their passing failures are known by name.
_PASSING_FAILURE = re.compile(
    "Connect|Timeout|Timed|Throttl|Incomplete|Payload|ServiceRe(quest|sponse)|Transport|EOFError|error_temp"
)
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


def is_missing(error: Exception) -> bool:
    return isinstance(error, FileNotFoundError) and _real_failure(error) is error


def may_pass(error: Exception) -> bool:
    return _may_pass(_real_failure(error))


def storage_error(what_failed: str, error: Exception, options: Mapping[str, Any]) -> StorageError:
    cause = f"{without_secrets(what_failed)} ({_reported(error, options)})"
    if may_pass(error):
        return StorageUnavailableError(cause, "Check that the storage can be reached, and run again.")
    return StorageError(cause, "Check the storage's address and credentials. --debug shows what its driver reports.")


def unfetchable_error(error: Exception, options: Mapping[str, Any]) -> HeldError:
    return HeldError(
        f"The file cannot be read ({_reported(error, options)})",
        "Check that the credentials allow it to be read, and that it is not archived. --debug shows what the"
        " storage's driver reports.",
    )


def _reported(error: Exception, options: Mapping[str, Any]) -> str:
    """Return only the class of the driver's error, since its text may quote a credential. The debug log gets that."""
    failure = _real_failure(error)
    report = without_secrets(str(failure))
    for value in sorted(_texts_in(options), key=len, reverse=True):
        report = report.replace(value, "***")
    _log.debug("The storage's driver reports: %s", report)
    return type(failure).__name__


def _texts_in(options: Mapping[str, Any]) -> Iterator[str]:
    for value in options.values():
        if isinstance(value, Mapping):
            yield from _texts_in(value)
        elif value and isinstance(value, str):
            yield value


def _real_failure(error: Exception) -> BaseException:
    """The HTTP and FTP drivers report any failure as a missing file, with the real one as its cause."""
    cause = error.__cause__
    if isinstance(error, FileNotFoundError) and cause and (_may_pass(cause) or _status(cause) in _REFUSALS):
        return cause
    return error


def _may_pass(error: BaseException) -> bool:
    if status := _status(error):
        return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500
    if isinstance(error, OSError):
        return not isinstance(error, FileNotFoundError | PermissionError | NotADirectoryError | IsADirectoryError)
    return any(_PASSING_FAILURE.search(kind.__name__) for kind in type(error).__mro__)


def _status(error: BaseException) -> int | None:
    """Return the HTTP status that the error carries, if any."""
    for holder in (error, getattr(error, "response", None)):
        for name in ("status", "status_code", "code"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None
