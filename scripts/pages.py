"""What the generators of the manual share: tables, and the marked parts of a page that they fill."""

import re
from collections.abc import Callable, Iterable, Sequence

GENERATED_PART = re.compile(r"<!-- generated: (?P<subject>[^\n]+) -->\n.*?<!-- end -->", re.DOTALL)


def filled(page: str, text_for: Callable[[str], str]) -> str:
    """Replace what lies between each `<!-- generated: SUBJECT -->` and `<!-- end -->` with the subject's text."""
    return GENERATED_PART.sub(
        lambda part: f"<!-- generated: {part['subject']} -->\n\n{text_for(part['subject'])}\n\n<!-- end -->", page
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([_row(header), "|---" * len(header) + "|", *map(_row, rows)])


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
