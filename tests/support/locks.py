"""A lock that is not dvflow's own."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def held_by_another_program(lab):
    if lab.engine == "postgres":
        with lab.connection() as engine, engine.transaction():
            engine.execute("LOCK TABLE dvflow.deliveries")
            yield
        return
    program = "import duckdb, sys; file = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", program, lab.db], stdin=-1, stdout=-1) as shell:
        shell.stdout.readline()
        yield
