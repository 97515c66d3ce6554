"""Sends several queries as one statement, and tells their answers apart again."""

from __future__ import annotations

from collections.abc import Sequence

from dvflow.engines.connection import Reply

_READING_WORDS = ("SELECT", "WITH", "SHOW", "DESCRIBE")


def only_reads(statement: str) -> bool:
    return statement.lstrip().upper().startswith(_READING_WORDS)


def combined(queries: Sequence[str]) -> str:
    """Each query gets columns and rows of its own, and keeps its types. Its first column, dv_part_N, marks both."""
    numbers = range(len(queries))
    parts = " UNION ALL ".join(f"SELECT {number} AS dv_part" for number in numbers)
    lines = [f"SELECT {', '.join(f'p{number}.*' for number in numbers)} FROM ({parts}) dv_parts"]
    for number, query in enumerate(queries):
        lines.append(f"LEFT JOIN (SELECT {number} AS dv_part_{number}, q.* FROM (\n{query}\n) q) p{number}")
        lines.append(f"ON p{number}.dv_part_{number} = dv_parts.dv_part")
    return "\n".join(lines)


def separated(queries: Sequence[str], reply: Reply) -> dict[str, Reply]:
    """Each query's share of the reply to `combined`. Its rows come in no order."""
    names = [name.lower() for name in reply.names]
    starts = [names.index(f"dv_part_{number}") for number in range(len(queries))]
    replies = {}
    for query, start, end in zip(queries, starts, [*starts[1:], len(names)], strict=True):
        rows = [row[start + 1 : end] for row in reply.rows if row[start] is not None]
        replies[query] = Reply(rows, len(rows), reply.names[start + 1 : end])
    return replies
