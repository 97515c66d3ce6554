"""Apache Spark's own Connect server on 127.0.0.1, from the environment that DVFLOW_TEST_SPARK names.

Delta's jars are not on PyPI, so its tables are Parquet, and this module stands in for UPDATE and DELETE.
"""

import os
import re
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from unittest import mock

import psutil
import pytest
import sqlglot

from tests.support.lab import ROOT
from tests.support.postgres import free_port

_SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.log.level": "WARN",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.constraintPropagation.enabled": "false",
    # Unusual defaults, which no result may depend on.
    "spark.sql.ansi.enabled": "false",
    "spark.sql.session.timeZone": "Pacific/Auckland",
}


class ApacheSpark:
    def __init__(self):
        from pyspark.sql.connect.session import SparkSession

        environment = Path(os.environ.get("DVFLOW_TEST_SPARK", ROOT / ".venv-spark")).absolute()
        if not (home := next(environment.glob("lib/*/site-packages/pyspark"), None)):
            pytest.skip("Apache Spark is not installed. `make test-spark` installs it")
        self._directory = tempfile.TemporaryDirectory(prefix="dvflow-spark-")
        self._port = free_port()
        settings = _SETTINGS | {"spark.connect.grpc.binding.port": self._port}
        command = [home / "bin/spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
        for name, value in settings.items():
            command += ["--conf", f"{name}={value}"]
        with (log := Path(self._directory.name, "log")).open("w") as output:
            variables = os.environ | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
            self._process = psutil.Popen(
                [*command, "spark-internal"], cwd=log.parent, env=variables, stdout=output, stderr=subprocess.STDOUT
            )
        while not self._is_listening():
            assert self._process.poll() is None, log.read_text()
            time.sleep(0.5)
        self._patch = mock.patch.object(SparkSession, "sql", _without_delta(SparkSession.sql, f":{self._port}"))
        self._patch.start()

    def new_database(self):
        return f"sc://127.0.0.1:{self._port}/;session_id={uuid.uuid4()}"

    def drop_database(self, url):
        """All sessions share one catalog."""
        from pyspark.sql.connect.session import SparkSession

        spark = SparkSession(url)
        for (schema,) in spark.sql("SHOW SCHEMAS").collect():
            if schema != "default":
                spark.sql(f"DROP SCHEMA `{schema}` CASCADE")
        spark.stop()

    def stop(self):
        self._patch.stop()
        for process in (*self._process.children(recursive=True), self._process):
            process.kill()
        self._process.wait()
        self._directory.cleanup()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


def _without_delta(send, port):
    def sql(spark, text):
        if not spark.client._builder.endpoint.endswith(port):
            return send(spark, text)
        if not re.match(r"UPDATE|DELETE", text):
            return send(spark, text.replace(" USING DELTA", " USING PARQUET"))
        table, rows = _rows_after(sqlglot.parse_one(text, "databricks"), lambda table: spark.table(table).columns)
        copy = f"default.rows_{uuid.uuid4().hex}"  # Spark cannot overwrite the files that it reads
        send(spark, f"CREATE TABLE {copy} USING PARQUET AS {rows}")
        send(spark, f"INSERT OVERWRITE {table} SELECT * FROM {copy}")
        return send(spark, "SELECT 0")

    return sql


def _rows_after(statement, columns_of):
    """The table that an UPDATE or a DELETE changes, and a query for the rows that it would have."""
    table, where = statement.this.sql("databricks"), statement.args.get("where")
    is_hit = f"COALESCE({where.this.sql('databricks')}, FALSE)" if where else "TRUE"
    if statement.key == "delete":
        return table, f"SELECT * FROM {table} WHERE NOT {is_hit}"
    values = {one.this.name: one.expression.sql("databricks") for one in statement.expressions}
    columns = columns_of(table)
    listed = [f"IF({is_hit}, {values[name]}, {name}) AS {name}" if name in values else name for name in columns]
    return table, f"SELECT {', '.join(listed)} FROM {table}"
