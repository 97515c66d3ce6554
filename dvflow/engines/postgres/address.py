"""Reads a PostgreSQL URL.

libpq takes almost any text for one, and then quotes pieces of a password as the host, port or database that it could
not find. So only a URL in which every part is in its place is passed on.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import unquote

from dvflow.engines.address import SERVER_PATTERN, Address
from dvflow.errors import UsageError

_URL = rf"""
    (?:
        [^:;@/?=\s]*                    # the user
        (?: : (?![^@/]*\?\w+=) [^@/]* )?  # the password, unless it is really a port and the start of the settings
        @
    )?
    (?P<place>
        {SERVER_PATTERN} (?: ,{SERVER_PATTERN} )*
        (?: /(?P<database> [^?@:;&=]* ) )?
    )
    (?P<settings> \? (?: \w+=[^&=]* (?:&|$) )* )?
"""


def read_address(rest: str) -> Address:
    """`rest` is what follows `postgresql://`."""
    url = re.fullmatch(_URL, rest, re.VERBOSE)
    if url is None:
        raise unreadable_address()
    # Where no slash comes first, libpq would take all before an @ in the settings for the user.
    settings = (url["settings"] or "").replace("@", "%40")
    # libpq would take the last database, and ignore the others.
    only_database([unquote(name) for name in (url["database"] or "", *re.findall(r"[?&]dbname=([^&]*)", settings))])
    return Address("postgres", f"postgresql://{url['place']}", f"postgresql://{rest[: url.end('place')]}{settings}")


def only_database(names: Iterable[str | None]) -> str | None:
    """The one database that the parts of an address name, if any does."""
    databases = {name for name in names if name}
    if len(databases) > 1:
        raise UsageError("The PostgreSQL address names more than one database", "Name the database in one place only.")
    return next(iter(databases), None)


def unreadable_address() -> UsageError:
    return UsageError(
        "The PostgreSQL address cannot be read. It is not shown, as it may hold a password",
        "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?KEY=VALUE&KEY=VALUE. Percent-encode any of @ / ? & = % in"
        " a name or password (@ is %40), or give the password in PGPASSWORD.",
    )
