"""Builds the manual as a site in build/docs/html, with Zensical.

Zensical reads one folder, so the pages are first copied to one, in the layout of the repository. A link to any other
file or folder of the repository gets a page that shows it.
"""

import posixpath
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from rich.text import Text

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = "docs/site.yml"
# Code is matched first, so that what only looks like a link in it is left alone.
CODE_OR_LINK = re.compile(r"(?P<ticks>`+).+?(?P=ticks)|\]\((?P<path>[^)#:\s]+)(?=[#)])", re.DOTALL)
STRICT_TRACEBACK = re.compile(r"Traceback.*--strict flag is set", re.DOTALL)
COPIED_AS_THEY_ARE = (".png", ".svg", ".css", ".json")
LEFT_BY_RUNS = (".*", "__pycache__", "*.duckdb*", "*.html")
UNSEARCHED = "---\nsearch: {exclude: true}\n---\n"


class SiteError(Exception):
    """The manual has a broken link or anchor, or does not match its navigation."""


def build(repository: Path, output: Path) -> Path:
    """Build the site in `output`, which is emptied first. Return the folder of its HTML."""
    settings = yaml.safe_load((repository / SETTINGS).read_text(encoding="utf-8"))
    pages = [*repository.glob("*.md"), *repository.glob("docs/*.md")]
    names = {page.relative_to(repository).as_posix() for page in pages}
    listed = set(_navigated(settings["nav"]))
    faults = [f"{name} is missing from 'nav' in {SETTINGS}." for name in sorted(names - listed)]
    faults += [f"{name} is under 'nav' in {SETTINGS}, and does not exist." for name in sorted(listed - names)]

    shutil.rmtree(output, ignore_errors=True)
    copies = _Copies(repository, output / settings["docs_dir"])
    for name in (*sorted(names), *settings["extra_css"]):
        copies.add(name)
    faults += sorted(copies.broken_links)
    shutil.copy(repository / SETTINGS, output / "mkdocs.yml")
    command = [sys.executable, "-m", "zensical", "build", "--strict", "--config-file", output / "mkdocs.yml"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        report = Text.from_ansi(done.stdout + done.stderr).plain  # Zensical colours its output even in a pipe
        faults.append(STRICT_TRACEBACK.sub("", report))
    if faults:
        raise SiteError("\n".join(faults))
    return output / settings["site_dir"]


def _navigated(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield entry
        return
    for child in entry.values() if isinstance(entry, dict) else entry:
        yield from _navigated(child)


class _Copies:
    """The folder that Zensical reads. Paths are relative to it, and to the repository."""

    def __init__(self, repository: Path, folder: Path) -> None:
        self.broken_links: set[str] = set()
        self._repository = repository
        self._folder = folder
        self._added: set[str] = set()

    def add(self, path: str) -> str:
        """Copy a file or a folder, and all that it links to. Return the path of the copy."""
        original = self._repository / path
        is_copied = original.suffix in COPIED_AS_THEY_ARE
        name = path if is_copied or original.suffix == ".md" else f"{path}.md"
        if name not in self._added:
            self._added.add(name)
            copy = self._folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if is_copied:
                shutil.copy(original, copy)
            else:
                copy.write_text(self._with_links_to_copies(name, _as_markdown(original, path)), encoding="utf-8")
        return name

    def _with_links_to_copies(self, page: str, text: str) -> str:
        folder = posixpath.dirname(page) or "."

        def relinked(found: re.Match[str]) -> str:
            if not found["path"]:
                return found[0]
            target = posixpath.normpath(posixpath.join(folder, found["path"]))
            if target.startswith(("..", "/")) or not (self._repository / target).exists():
                self.broken_links.add(f"{page} links to {found['path']}, which is not in the repository.")
                return found[0]
            return f"]({posixpath.relpath(self.add(target), folder)}"

        return CODE_OR_LINK.sub(relinked, text)


def _as_markdown(original: Path, path: str) -> str:
    if original.suffix == ".md":
        return original.read_text(encoding="utf-8")
    if original.is_dir():
        names = sorted(child.name for child in original.iterdir() if not any(map(child.match, LEFT_BY_RUNS)))
        body = "".join(f"- [`{name}`]({original.name}/{name})\n" for name in names)
    else:
        text = original.read_text(encoding="utf-8", errors="replace").rstrip()
        body = f"`````{original.suffix.removeprefix('.') or 'text'}\n{text}\n`````\n"
    return f"{UNSEARCHED}# `{path}`\n\n{body}"


if __name__ == "__main__":
    try:
        site = build(ROOT, ROOT / "build/docs").relative_to(ROOT)
    except SiteError as error:
        sys.exit(str(error))
    print(f"The site is in {site}. To read and search it: python3 -m http.server --bind 127.0.0.1 --directory {site}")
