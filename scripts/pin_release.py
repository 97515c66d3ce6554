"""Records what a released commit stores and which names it offers, for the tests in tests/released.

    python -m scripts.pin_release COMMIT FOLDER

FOLDER is a folder in tests/released, such as format_1, with a story.py that loads a vault. For a new release, start
from a copy of the latest story. The commit's own code plays the story on DuckDB and on a private PostgreSQL server.
A further story of the same release sets PINS_NAMES = False.
"""

import argparse
import getpass
import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASED = Path("tests", "released")
STORED_USER = "loader"


def pin(commit: str, folder: str) -> None:
    """Run `record` in a copy of the commit, and bring back what it wrote."""
    with tempfile.TemporaryDirectory(prefix="dvflow-release-") as scratch:
        tree = Path(scratch).resolve()
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x"], cwd=tree, input=archive, check=True)
        shutil.copytree(ROOT / RELEASED, tree / RELEASED, dirs_exist_ok=True)
        shutil.copy(__file__, tree / "scripts")

        output = tree / "recorded"
        code = f"from scripts.pin_release import record; record({folder!r}, {str(output)!r})"
        environment = os.environ | {"PYTHONPATH": str(tree), "LOGNAME": STORED_USER}
        subprocess.run([sys.executable, "-c", code], cwd=tree, env=environment, check=True)

        _refuse_local_details(output)
        shutil.rmtree(ROOT / RELEASED / folder / "project", ignore_errors=True)
        shutil.copytree(output, ROOT / RELEASED / folder, dirs_exist_ok=True)


def record(folder: str, output_path: str) -> None:
    """Write the dumps, the project's files and the names. This runs inside the copy of the released commit."""
    import_module("tests.conftest")  # It turns telemetry off, and gives Airflow a temporary home.
    import dvflow
    from tests.released import dumping, names
    from tests.support.lab import Lab
    from tests.support.warehouses import Servers

    if not Path(dvflow.__file__).is_relative_to(ROOT):
        sys.exit(f"dvflow was imported from {dvflow.__file__}, and not from the released commit.")
    story = import_module(f"tests.released.{folder}.story")
    output, project, scratch = Path(output_path), ROOT / "project", ROOT / "scratch"
    for directory in (output, project, scratch):
        directory.mkdir()

    # Both engines play in one directory, so that one token store serves both dumps.
    with Servers() as servers:
        for engine, dump in (("duckdb", dumping.dump_duckdb), ("postgres", dumping.dump_postgres)):
            for directory in filter(Path.is_dir, project.iterdir()):
                shutil.rmtree(directory)
            lab = Lab(project, engine, servers.new_database(engine, scratch))
            story.play(lab)
            (output / f"{engine}.sql").write_text(dump(lab.db), encoding="utf-8")
    (output / "tokens.sql").write_text(dumping.dump_sqlite(project / "tokens.sqlite"), encoding="utf-8")
    shutil.copytree(project, output / "project", ignore=shutil.ignore_patterns("tokens.sqlite"))

    if getattr(story, "PINS_NAMES", True):
        offered = names.offered(output / "project" / "vault.yaml", scratch)
        (output / "names.txt").write_text("".join(f"{name}\n" for name in sorted(offered)), encoding="utf-8")


def _refuse_local_details(output: Path) -> None:
    details = [f"{tempfile.gettempdir()}/", f"{Path.home()}/", str(ROOT), sys.prefix, f"'{getpass.getuser()}'"]
    for path in filter(Path.is_file, output.rglob("*")):
        content = path.read_bytes()
        for detail in details:
            if detail.encode() in content:
                sys.exit(f"{path.name} contains {detail}, which belongs to this machine, so nothing was written.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit", help="the released commit or tag")
    parser.add_argument("folder", help="its folder in tests/released")
    arguments = parser.parse_args()
    if not (ROOT / RELEASED / arguments.folder / "story.py").is_file():
        parser.error(f"{RELEASED / arguments.folder} has no story.py. Copy the latest one there first.")
    pin(arguments.commit, arguments.folder)
