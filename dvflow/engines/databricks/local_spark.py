"""Rewrites the INSERT statements that Spark accepts and Sail, the local engine, does not."""

from __future__ import annotations

import re
from collections.abc import Callable

from sqlglot import Token, TokenType, tokenize

_INSERT = re.compile(r"INSERT INTO ((?:`[^`]+`\.?)+) \(([^()]*)\)(.*)", re.DOTALL)
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET)
_AFTER_SELECT_LIST = (TokenType.FROM, TokenType.WHERE, TokenType.UNION)


def for_local_engine(sql: str, types_of: Callable[[str], list[tuple[str, str]]]) -> str:
    """Makes an INSERT name every column of its table, and gives each of its values a distinct name."""
    insert = _INSERT.match(sql)
    if not insert:
        return sql
    table, listed, query = insert.groups()
    query = _with_distinct_names(query)
    named = {name.strip().strip("`").lower() for name in listed.split(",")}
    missing = {f"`{name}`": native for name, native in types_of(table) if name.lower() not in named}
    if not missing:
        return f"INSERT INTO {table} ({listed}){query}"
    nulls = ", ".join(f"CAST(NULL AS {native}) AS {name}" for name, native in missing.items())
    return f"INSERT INTO {table} ({listed}, {', '.join(missing)}) SELECT *, {nulls} FROM ({query}\n) dv_given"


def _with_distinct_names(query: str) -> str:
    """Adds aliases to the outermost select lists, and changes nothing else."""
    tokens = tokenize(query, read="databricks")
    # From the back, so that an alias does not move the places that are still to be edited.
    for last in reversed(_ends_of_selected_values(tokens)):
        is_star = tokens[last].token_type == TokenType.STAR
        if not is_star and tokens[last - 1].token_type != TokenType.ALIAS:
            end = tokens[last].end + 1
            query = f"{query[:end]} AS dv_value_{last}{query[end:]}"
    return query


def _ends_of_selected_values(tokens: list[Token]) -> list[int]:
    """The position of the last token of each value in the outermost select lists."""
    ends = []
    depth = 0
    in_select_list = False
    for position, token in enumerate(tokens):
        kind = token.token_type
        if kind in _OPENING:
            depth += 1
        elif kind in _CLOSING:
            depth -= 1
        elif depth != 0:
            continue
        elif kind == TokenType.SELECT:
            in_select_list = True
        elif in_select_list and (kind == TokenType.COMMA or kind in _AFTER_SELECT_LIST):
            if kind == TokenType.FROM and tokens[position - 1].token_type == TokenType.DISTINCT:
                continue  # IS DISTINCT FROM is part of a value
            ends.append(position - 1)
            in_select_list = kind == TokenType.COMMA
    if in_select_list:
        ends.append(len(tokens) - 1)
    return ends
