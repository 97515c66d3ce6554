"""Snowflake for the tests: the account that DVFLOW_TEST_SNOWFLAKE names, or else fakesnow behind the shim."""

import logging
import os
import uuid
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

REAL_CONNECTION = os.environ.get("DVFLOW_TEST_SNOWFLAKE")


def start_snowflake():
    return Account(REAL_CONNECTION) if REAL_CONNECTION else Fake()


class Account:
    """Each test gets a database of its own, so the role must be allowed to create them."""

    def __init__(self, name):
        self.name = name

    def new_database(self):
        database = f"{os.environ.get('DVFLOW_TEST_DATABASE_PREFIX', 'DVFLOW_TEST')}_{uuid.uuid4().hex.upper()}"
        self._execute(f"CREATE DATABASE {database}")
        return f"snowflake://{self.name}?database={database}"

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('=')[2]}")

    def stop(self):
        pass

    def _execute(self, sql):
        from snowflake import connector

        with connector.connect(connection_name=self.name) as connection:
            connection.cursor().execute(sql)


class Fake:
    def __init__(self):
        from fakesnow import server as serve
        from snowflake.connector.config_manager import CONFIG_MANAGER

        from tests.support import snowflake_shim, snowflake_speed

        self._duck = import_module("fakesnow.server").shared_fs.duck_conn
        self._duck.execute("SET GLOBAL autoinstall_known_extensions = false")
        snowflake_shim.install(self._duck)
        snowflake_speed.install()
        self._stack = ExitStack()
        port = self._stack.enter_context(serve())["port"]
        for name in ("uvicorn", "uvicorn.access", "fakesnow.server"):
            logging.getLogger(name).setLevel(logging.ERROR)
        path = Path(os.environ["SNOWFLAKE_HOME"], "connections.toml")
        path.write_text(_CONNECTION.format(port=port))
        path.chmod(0o600)
        CONFIG_MANAGER.read_config()

    def new_database(self):
        return f"snowflake://fake?database=TEST_{uuid.uuid4().hex.upper()}"

    def drop_database(self, url):
        self._duck.cursor().execute(f"DETACH DATABASE IF EXISTS {url.rpartition('=')[2]}")

    def stop(self):
        self._stack.close()


_CONNECTION = """
[fake]
account = "fakesnow"
user = "fake"
password = "snow-secret"
host = "127.0.0.1"
port = {port}
protocol = "http"
disable_ocsp_checks = true
platform_detection_timeout_seconds = 0.0
network_timeout = 90
[fake.session_parameters]
CLIENT_TELEMETRY_ENABLED = false
CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED = false
"""
