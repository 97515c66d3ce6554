"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

PEERS = os.environ.get("DVFLOW_BENCH_PEERS", ".venv-peers/bin/python")
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"} | {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
    "SCARF_NO_ANALYTICS": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float = 0
    megabytes: float = 0

    def __str__(self):
        return f"{self.seconds:.2f} s" + (f" ({self.cpu:.1f} s CPU, {self.megabytes:,.0f} MB)" if self.cpu else "")


def process(*arguments, python=sys.executable, env=None):
    started = time.perf_counter()
    child = subprocess.Popen(
        [python, *map(str, arguments)], env=ENVIRONMENT | (env or {}), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(output.decode())
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), output.decode()


def dvflow(manifest, db, env=None):
    return process("-m", "dvflow", "run", manifest, "--db", db, env=env)[0]


def alternate(rounds, *contenders):
    """Each contender returns a dict of costs. The result has the median of each, by contender."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]

    def median(position, name):
        costs = [round_[position][name] for round_ in results]
        return Cost(
            *(statistics.median(getattr(cost, part) for cost in costs) for part in ("seconds", "cpu", "megabytes"))
        )

    return [{name: median(position, name) for name in first} for position, first in enumerate(results[0])]


def report(work, ours, against, theirs, target):
    print(f"| {work} | {ours} | {against}: {theirs} | {ours.seconds / theirs.seconds:.2f} | {target} |", flush=True)
