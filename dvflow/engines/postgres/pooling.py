"""Tells whether a connection has a server session to itself, which is not so behind a pooler in transaction mode.

dvflow keeps a delivery's rows in temporary tables, and its time zone and timeouts in settings. Both belong to the
server's session. Clients that share one would land each other's rows, and even a query could give wrong times.
"""

from __future__ import annotations

import selectors
import uuid
from contextlib import closing

import psycopg

from dvflow.engines.address import Address
from dvflow.errors import TransientError, UsageError

SESSION_LOST = "DV001"  # the SQLSTATE with which a guard fails
_WHICH_SESSION = b"SELECT CONCAT(pg_backend_pid(), ' ', EXTRACT(EPOCH FROM pg_postmaster_start_time()))"
_SECONDS_FOR_SECOND_CLIENT = 2.0
_SECONDS_FOR_NOTIFICATION = 5.0


def has_own_session(connection: psycopg.Connection, target: str, address: Address) -> bool:
    """Whether the pooler keeps one session for this client, and for no other. It changes no setting and no table.

    An idle pool hands the same session back again and again, so it takes a second client to tell.
    """
    own_session = _session_of(connection)
    with closing(_second_client(target, address)) as other, selectors.DefaultSelector() as answer:
        # The question is sent without waiting, since a full pool would keep the second client for minutes.
        answer.register(other.fileno(), selectors.EVENT_READ)
        other.pgconn.send_query(_WHICH_SESSION)
        answer.select(_SECONDS_FOR_SECOND_CLIENT)
        if _session_of(connection) != own_session:
            return False
        if not answer.select(_SECONDS_FOR_SECOND_CLIENT / 10):
            # This client was served while an earlier question still waits, so its session is not on offer to others.
            return True
        other_sessions = [result.get_value(0, 0) for result in iter(other.pgconn.get_result, None) if result.ntuples]
        if not other_sessions:
            raise _no_room_error(address)
        return own_session not in other_sessions and _is_attached_while_idle(connection, other)


def claim_and_guard() -> tuple[str, str]:
    """A statement that marks the session as one client's, and one that fails in any session without that mark.

    A pooler's mode can be changed while its clients stay connected. The guard then rolls back whatever reaches the
    wrong session.
    """
    mark = uuid.uuid4().hex
    guard = (
        f"DO $$ BEGIN IF CURRENT_SETTING('dvflow.client', TRUE) IS DISTINCT FROM '{mark}'"
        f" THEN RAISE SQLSTATE '{SESSION_LOST}'; END IF; END $$"
    )
    return f"SET dvflow.client = '{mark}'", guard


def shared_session_error(address: Address) -> UsageError:
    return UsageError(
        f"{address} is a pooler in transaction or statement mode, which shares one server session among its clients."
        " dvflow needs a session of its own for its temporary tables and settings",
        "Connect to PostgreSQL directly, or through a pool in session mode (in PgBouncer, pool_mode = session).",
    )


def _is_attached_while_idle(connection: psycopg.Connection, other: psycopg.Connection) -> bool:
    """Whether a notification reaches this client between its transactions, which only session mode allows.

    Seeing different sessions proves nothing: the pool may be busy, or the clients may have reached two poolers.
    """
    if connection.execute("SELECT pg_is_in_recovery()").fetchone() == (True,):
        return True  # a standby has no notifications, and nothing can be written to it
    channel = f"dvflow_{uuid.uuid4().hex}"
    connection.execute(f"LISTEN {channel}".encode())
    other.execute(f"NOTIFY {channel}".encode())
    notifications = list(connection.notifies(timeout=_SECONDS_FOR_NOTIFICATION, stop_after=1))
    connection.execute(f"UNLISTEN {channel}".encode())
    return any(notification.channel == channel for notification in notifications)


def _session_of(connection: psycopg.Connection) -> bytes:
    ((session,),) = connection.execute(_WHICH_SESSION).fetchall()
    return str(session).encode()


def _second_client(target: str, address: Address) -> psycopg.Connection:
    try:
        return psycopg.connect(target, autocommit=True, prepare_threshold=None)
    except psycopg.OperationalError:
        raise _no_room_error(address) from None


def _no_room_error(address: Address) -> TransientError:
    return TransientError(
        f"The pooler at {address} refused a second client, which dvflow needs for a moment to check the pool's mode",
        "Allow one more client (in PgBouncer, max_client_conn), lower --jobs, or connect to PostgreSQL directly.",
    )
