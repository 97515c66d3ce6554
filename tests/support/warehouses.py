"""An empty database on each engine. A server starts when a test first needs it."""

from contextlib import ExitStack

ENGINES = ("duckdb", "postgres", "snowflake")


class Servers(ExitStack):
    def __init__(self):
        super().__init__()
        self._servers = {}
        self._databases = []

    def server(self, engine):
        if engine not in self._servers:
            self._servers[engine] = _start(engine)
            self.callback(self._servers[engine].stop)
        return self._servers[engine]

    def new_database(self, engine, directory):
        if engine == "duckdb":
            return str(directory / "test.duckdb")
        self._databases.append((engine, self.server(engine).new_database()))
        return self._databases[-1][1]

    def drop_databases(self):
        while self._databases:
            engine, url = self._databases.pop()
            self.server(engine).drop_database(url)


def _start(engine):
    if engine == "postgres":
        from tests.support.postgres import Postgres

        return Postgres()
    if engine == "databricks":
        from tests.support.spark import Spark

        return Spark()
    if engine == "apache_spark":
        from tests.support.apache_spark import ApacheSpark

        return ApacheSpark()
    from tests.support.snowflake import start_snowflake

    return start_snowflake()
