"""Lets a signal stop a DuckDB statement, without installing a signal handler.

Python runs signal handlers only in the main thread, and only while that thread runs Python. DuckDB does not always
give it the chance during a statement. When it does, it replaces the handler's exception by a RuntimeError, and the
statement goes on. So the main thread hands each call to a second thread, and waits where a handler can run.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

import duckdb

_POLL_SECONDS = 0.1
# Only these run statements. A query's rows are computed in part while they are fetched.
_LONG_CALLS = ("execute", "fetch")


@contextmanager
def interruptible(connection: duckdb.DuckDBPyConnection) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields a stand-in for the connection, whose statement stops when a signal handler raises an exception."""
    with ThreadPoolExecutor(1, thread_name_prefix="dvflow-duckdb") as worker:
        yield cast(duckdb.DuckDBPyConnection, _Interruptible(connection, worker))


class _Interruptible:
    def __init__(self, connection: duckdb.DuckDBPyConnection, worker: ThreadPoolExecutor) -> None:
        self._connection = connection
        self._worker = worker

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._connection, name)
        if name.startswith(_LONG_CALLS) and threading.current_thread() is threading.main_thread():
            return partial(self._call, attribute)
        return attribute

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            call = self._worker.submit(method, *arguments, **options)
            # A wait without a timeout would miss a signal that the system hands to another thread.
            while not wait([call], _POLL_SECONDS).done:
                pass
        except BaseException:
            self._stop()
            raise
        result = call.result()
        return self if result is self._connection else result

    def _stop(self) -> None:
        """Interrupts until the worker is free, since DuckDB forgets an interrupt that comes before its statement."""
        is_free = self._worker.submit(lambda: None)
        while not is_free.done():
            self._connection.interrupt()
            wait([is_free], _POLL_SECONDS)
