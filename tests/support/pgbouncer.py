"""A private PgBouncer on 127.0.0.1, in front of one database."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.postgres import free_port


@contextmanager
def pgbouncer(database_url, **settings):
    """Yields the database's address through the pooler. `settings` are PgBouncer's own."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    server, port = urlsplit(database_url), free_port()
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_type": "any"}
    lines = [
        "[databases]",
        f"pooled = host=127.0.0.1 port={server.port} dbname={server.path[1:]} user={server.username}",
        "[pgbouncer]",
        *(f"{name} = {value}" for name, value in settings.items()),
    ]
    with tempfile.TemporaryDirectory(prefix="dvflow-pgbouncer-") as directory:
        if user:
            shutil.chown(directory, user)
        configuration = Path(directory, "pgbouncer.ini")
        configuration.write_text("\n".join([*lines, ""]))
        with subprocess.Popen([program, "--quiet", configuration], user=user, cwd=directory) as process:
            try:
                _wait_until_listening(process, port)
                yield f"postgresql://{server.username}@127.0.0.1:{port}/pooled"
            finally:
                process.kill()


def _wait_until_listening(process, port):
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    pytest.fail(f"PgBouncer ended with status {process.returncode}")
