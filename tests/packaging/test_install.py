"""dvflow as users get it: in an environment of its own, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import sp500
from tests.support.lab import CUSTOMERS, ROOT


def run(*command, cwd, expect=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, env=environment)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("form", ["wheel", "git"])
@pytest.mark.slow_when(form=["git"])
def test_an_installed_copy_runs(form, duck):
    here, uv = duck.directory, (sys.executable, "-m", "uv")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (here / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, here / "copy" / name)
    if form == "wheel":
        run(*uv, "build", "--out-dir", "dist", "copy", cwd=here)
        (package,) = here.glob("dist/*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *step, cwd=here / "copy")
        package = f"git+{(here / 'copy').as_uri()}"
    run(*uv, "venv", "--python", sys.executable, "env", cwd=here)
    run(*uv, "pip", "install", "--python", "env/bin/python", package, cwd=here)
    shutil.rmtree(here / "copy")

    duck.manifest(CUSTOMERS).deliver(1, "a,x")
    run("env/bin/dvflow", "run", duck.path, "--db", duck.db, cwd=here)
    assert duck.history() == {"A": [(1, "x")]}
    run("env/bin/dvflow", "report", duck.path, "--db", duck.db, "--out", "page.html", cwd=here)
    for extra in ("airflow", "dagster"):
        assert f"dvflow[{extra}]" in run("env/bin/python", "-c", f"import dvflow.{extra}", cwd=here, expect=1)
    for extra, db in [("postgres", "postgresql://127.0.0.1:1/x"), ("snowflake", "snowflake://none")]:
        assert f"dvflow[{extra}]" in run("env/bin/dvflow", "status", sp500.MANIFEST, "--db", db, cwd=here, expect=2)
