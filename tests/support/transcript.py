"""Runs a page's shell blocks in one shell, as a reader types them. A `text` block is the output of the block before."""

import os
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from tests.support.manual import code_blocks

# These install, run the tests or start a server. Other tests and CI itself do that.
NOT_RUN = ("pip install", "make ", "airflow standalone")
_END = "--- end of the block ---\n"


def outputs(page, directory):
    """Returns, for each `text` block that follows a shell block, that block and what the commands really print."""
    found = code_blocks(page)
    steps = [(block, after) for block, after in pairwise([*found, None]) if block.language == "sh"]
    script = ""
    for block, _ in steps:
        script += "".join(line for line in block.text.splitlines(keepends=True) if not line.startswith(NOT_RUN))
        script += f"printf -- '{_END}'\n"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "DVFLOW_DB"))}
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "PYTHONUTF8": "1"}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=directory, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    text = done.stdout.decode("utf-8").replace("\ufeff", "").replace("\r\n", "\n")
    assert done.returncode == 0, text
    printed = zip(steps, text.split(_END), strict=False)
    return [(after, output) for (_, after), output in printed if after and after.language == "text"]


def without_timings(output):
    """Durations differ from run to run, and a slow run also reports its progress."""
    output = re.sub(r"(?m) +\d+\.\d\d$|(?<=Done in )[\d.]+ s", "", output)
    return [line.rstrip() for line in output.strip().splitlines() if not re.match(r"[\w ]+ for \d+:\d\d:\d\d", line)]
