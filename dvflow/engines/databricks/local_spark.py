"""Two things that Spark accepts and Sail, the local engine, does not."""

from __future__ import annotations

import re
from collections.abc import Callable

from sqlglot import TokenType, tokenize

_INSERT = re.compile(r"INSERT INTO ((?:`[^`]+`\.?)+) \(([^()]*)\)(.*)", re.DOTALL)
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET)
_AFTER_SELECT_LIST = (TokenType.FROM, TokenType.WHERE, TokenType.UNION)


def for_local_engine(sql: str, types_of: Callable[[str], list[tuple[str, str]]]) -> str:
    """An INSERT names every column of its table, and no two values in it have one name."""
    if not (found := _INSERT.match(sql)):
        return sql
    table, listed, query = found.groups()
    query = _with_distinct_names(query)
    named = {name.strip().strip("`").lower() for name in listed.split(",")}
    missing = {f"`{name}`": type for name, type in types_of(table) if name.lower() not in named}
    if not missing:
        return f"INSERT INTO {table} ({listed}){query}"
    nulls = ", ".join(f"CAST(NULL AS {type}) AS {name}" for name, type in missing.items())
    return f"INSERT INTO {table} ({listed}, {', '.join(missing)}) SELECT *, {nulls} FROM ({query}\n) dv_given"


def _with_distinct_names(query: str) -> str:
    """Adds aliases to the outermost select lists, and changes nothing else."""
    tokens = tokenize(query, read="databricks")
    ends, depth, is_listing = [], 0, False
    for position, token in enumerate(tokens):
        kind = token.token_type
        if depth == 0 and is_listing and (kind == TokenType.COMMA or kind in _AFTER_SELECT_LIST):
            if kind == TokenType.FROM and tokens[position - 1].token_type == TokenType.DISTINCT:
                continue
            ends.append(position - 1)
            is_listing = kind == TokenType.COMMA
        is_listing |= depth == 0 and kind == TokenType.SELECT
        depth += (kind in _OPENING) - (kind in _CLOSING)
    for last in reversed(ends + [len(tokens) - 1] * is_listing):
        if tokens[last].token_type != TokenType.STAR and tokens[last - 1].token_type != TokenType.ALIAS:
            query = f"{query[: tokens[last].end + 1]} AS dv_value_{last}{query[tokens[last].end + 1 :]}"
    return query
