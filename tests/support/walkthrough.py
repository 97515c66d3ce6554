"""Follows a page of the manual from top to bottom, as a reader does, in a copy of the example shop.

| A block of | Is |
|---|---|
| YAML | Added to the manifest. |
| CSV or JSON | Saved as the file that the text before it ends with, as in "This is `data/x.csv`:". |
| SQL that starts with `-- FILE.sql` | Saved as that file. |
| A SELECT | Asked after the last run, which saves a run for each. The table under it is the result that it must give. |
| Other SQL | Executed. If it changes an existing table, dvflow runs first. |
"""

import re
import shutil

import yaml

from tests.support import manual


def results(page, lab):
    """Returns, for each SELECT, the Markdown table under it and the one that the database gives."""
    shutil.copytree(manual.SHOP.parent / "data", lab.directory / "data")
    manifest = manual.parsed(manual.SHOP.read_text())
    for name, text in manual.sql_files(page).items():
        lab.write(name, text)
    lines = page.read_text().splitlines(keepends=True)
    queries = []
    for block in manual.code_blocks(page):
        if block.language == "yaml":
            manifest = manual.merged(manifest, manual.parsed(block.text))
        elif block.language in ("csv", "json"):
            name = re.search(r"`(data/\S+)`:\s*$", "".join(lines[: block.line - 1]))[1]
            lab.write(name, block.text)
        elif block.language == "sql" and block.text.startswith("SELECT"):
            after = "".join(lines[block.line + block.text.count("\n") + 1 :])
            queries.append((block.text, re.match(r"\n((?:\|.*\n)+)", after)[1]))
        elif block.language == "sql" and not block.text.startswith("-- "):
            if not block.text.startswith("CREATE"):
                _run(lab, manifest)
            lab.sql(block.text)
    _run(lab, manifest)
    return [(shown, as_table(lab, query)) for query, shown in queries]


def _run(lab, manifest):
    lab.manifest(yaml.safe_dump(manifest, sort_keys=False)).run()


def as_table(lab, query):
    header = [name for name, *_ in lab.rows(f"DESCRIBE {query}")]
    rows = lab.rows(f"SELECT COALESCE(CAST(COLUMNS(*) AS text), 'NULL') FROM ({query})")
    first, *others = [f"| {' | '.join(row)} |\n" for row in (header, *rows)]
    return first + "|---" * len(header) + "|\n" + "".join(others)
