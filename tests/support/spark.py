"""A local Spark engine on 127.0.0.1. Its catalog lasts as long as a session, so each database is one session."""

import tempfile
import uuid


class Spark:
    def __init__(self):
        from pysail.spark import SparkConnectServer

        self._server = SparkConnectServer("127.0.0.1", 0)
        self._server.start()
        self._directory = tempfile.TemporaryDirectory(prefix="dvflow-spark-")

    def new_database(self):
        session = uuid.uuid4()
        return f"sc://127.0.0.1:{self._server.listening_address[1]}/;session_id={session};location={self._directory.name}/{session}"

    def drop_database(self, url):
        pass

    def stop(self):
        self._server.stop()
        self._directory.cleanup()
