"""Reads the manual's code blocks, and makes a whole manifest of each snippet. CONTRIBUTING.md has the conventions."""

import re
from dataclasses import dataclass

import yaml

from tests.support.lab import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
SHOP = ROOT / "examples/shop/vault.yaml"
_BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n+)?^( *)```(\w*)\n(.*?)^\2```", re.DOTALL | re.MULTILINE)
_ORIGINS = {"files", "table", "pushed"}


@dataclass(frozen=True)
class Block:
    line: int
    remark: str
    language: str
    text: str


def code_blocks(page):
    text = page.read_text()
    return [
        Block(
            text.count("\n", 0, found.start(3)) + 1, found[1] or "", found[3], re.sub(f"(?m)^{found[2]}", "", found[4])
        )
        for found in _BLOCK.finditer(text)
    ]


def blocks(page, language):
    return [block.text for block in code_blocks(page) if block.language == language]


def sql_files(page):
    """The SQL blocks whose first line names their file, as in `-- rules/order_count.sql`."""
    named = (re.match(r"-- (\S+\.sql)\n", text) for text in blocks(page, "sql"))
    return {found[1]: found.string for found in named if found}


def manifests(page):
    """Yields each snippet with the whole manifest that it stands for."""
    previous = None
    for block in code_blocks(page):
        if block.language != "yaml" or block.remark.startswith(("not a manifest", "loaded by tests/")):
            continue
        snippet = parsed(block.text)
        if "name" in snippet and "sources" in snippet:
            previous = snippet
        else:
            previous = merged(previous if block.remark == "continues" else parsed(SHOP.read_text()), snippet)
        yield block, yaml.safe_dump(previous, sort_keys=False)


def parsed(text):
    return yaml.load(text, yaml.BaseLoader)  # every value stays text, as it does in dvflow


def merged(base, addition):
    if isinstance(base, dict) and isinstance(addition, dict):
        if _ORIGINS & addition.keys():
            base = {key: value for key, value in base.items() if key not in _ORIGINS}
        return base | {key: merged(base.get(key), value) for key, value in addition.items()}
    if isinstance(base, list) and isinstance(addition, list) and base and all(map(_identity, base + addition)):
        entries = {_identity(entry): entry for entry in base}
        for entry in addition:
            entries[_identity(entry)] = merged(entries.get(_identity(entry)), entry)
        return list(entries.values())
    return addition


def _identity(entry):
    if not isinstance(entry, dict):
        return None
    return entry.get("name") or tuple(
        entry[key] for key in ("badge", "hub", "source", "type", "parent") if key in entry
    )
