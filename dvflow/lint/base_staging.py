"""DV-STG-001 to 010, what a hashdiff may not hold, and DV-BV-111."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from dvflow.lint.lineage import Lineage
from dvflow.lint.statement import SECONDARY, Statement, Violation, columns_in
from dvflow.manifest.rule_sql import applied_at_load_time, is_clock
from dvflow.model.vault import SourceModel

_METADATA = (
    "dv_load_timestamp",
    "dv_applied_timestamp",
    "dv_recordsource",
    "dv_tenant_id",
    "dv_task_id",
    "dv_jira_id",
    "dv_user_id",
)
_LANDED = ("dv_load_timestamp", "dv_applied_timestamp", "dv_recordsource", "dv_task_id", "dv_user_id")
_DIGESTS = ("md5", "sha", "hashbytes", "digest")
_ALIASES = {
    **dict.fromkeys(("load_ts", "ldts", "load_dts"), "dv_load_timestamp"),
    **dict.fromkeys(("applied_ts", "adts"), "dv_applied_timestamp"),
    **dict.fromkeys(("record_source", "rsrc"), "dv_recordsource"),
    **dict.fromkeys(("bkcc", "collision_code"), "dv_collisioncode"),
    **dict.fromkeys(("hdiff", "hashdiff", "dv_hashdiff"), "dv_hashdiff_<satellite>"),
    "tenant_id": "dv_tenant_id",
}
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.DateAdd, exp.TimestampAdd, exp.TimeAdd, exp.DateSub)
_LOGIC = (
    *_ARITHMETIC,
    exp.Case,
    exp.If,
    exp.DPipe,
    exp.Concat,
    exp.DateDiff,
    exp.DateTrunc,
    exp.TimestampTrunc,
    exp.Substring,
    exp.Left,
    exp.Right,
    exp.Round,
    exp.RegexpReplace,
    exp.RegexpExtract,
    exp.Extract,
    exp.Year,
    exp.Month,
    exp.Predicate,
)


def check(statement: Statement) -> Iterator[Violation]:
    query = statement.query
    if statement.error:
        yield statement.error
    if query is None or statement.name.startswith(SECONDARY):
        return
    if statement.name.startswith(("bv_", "stg_bv_")):
        for alias in statement.named("dv_applied_timestamp"):
            if any(map(is_clock, alias.walk())) or alias in applied_at_load_time(query):
                yield statement.violation(
                    "DV-BV-111",
                    alias,
                    "The applied timestamp comes from the clock, or from a load timestamp",
                    "Take the greatest of the satellites' own.",
                )
    if not statement.name.startswith("bv_"):
        yield from _columns(statement, query)
        yield from _passthrough(statement, query)
        yield from _hashes(statement, query)


def _columns(statement: Statement, query: exp.Query) -> Iterator[Violation]:
    present = {name.lower() for name in query.named_selects}
    if query.is_star:
        present |= {name.lower() for inner in query.find_all(exp.Select) for name in inner.named_selects}
        landing = statement.vault.settings.schemas.landing.name.lower()
        if any(table.db.lower() == landing for table in query.find_all(exp.Table)):
            present |= set(_LANDED)
    wanted = dict.fromkeys(_METADATA, "DV-STG-001") | {"dv_collisioncode": "DV-STG-002"}
    for name, rule in (wanted | (_hash_columns(statement.model) if statement.model else {})).items():
        if name.lower() not in present:
            yield statement.violation(
                rule, query, f"{statement.name} lacks the column {name}", "Add it, under exactly that name."
            )


def _hash_columns(model: SourceModel) -> dict[str, str]:
    wanted = {feed.staged_hashkey: "DV-STG-003" for feed in model.hub_feeds if not feed.array}
    for link in (link for link in model.link_feeds if not link.unravelled):
        hashkeys = [link.staged_hashkey, *(feed.staged_hashkey for feed in link.participants)]
        wanted |= {hashkey: "DV-STG-004" for hashkey in hashkeys if hashkey not in wanted}
    direct = (one for one in model.satellites if one.kind.staging_view is None)
    return wanted | {f"dv_hashdiff_{satellite.table}": "DV-STG-005" for satellite in direct}


def _passthrough(statement: Statement, query: exp.Query) -> Iterator[Violation]:
    # Below a rule's staging view is the rule, whose work is business logic.
    aliases = (
        [one for one in query.selects if isinstance(one, exp.Alias)]
        if statement.name.startswith("stg_bv_")
        else statement.named("")
    )
    outputs = {name.lower() for name in query.named_selects}
    for alias in aliases:
        name = alias.alias.lower()
        if proper := _ALIASES.get(name) or ("dv_hashkey_hub_<name>" if name.endswith("_hk") else None):
            yield statement.violation(
                "DV-STG-006", alias, f"{name} is not a canonical name", f"Call it {proper}.", "warning"
            )
        elif not name.startswith("dv_") and (name in outputs or query.is_star) and alias.find(*_LOGIC):
            yield statement.violation(
                "DV-STG-008", alias, f"{name} is derived in staging", "Derive it before landing, or in a business rule."
            )
        if name == "dv_load_timestamp" and alias.find(*_ARITHMETIC, exp.Window):
            yield statement.violation(
                "DV-STG-009",
                alias,
                "The load timestamp is shifted to tell rows apart",
                "Leave it as it is, and trap the duplicates.",
            )


def _hashes(statement: Statement, query: exp.Query) -> Iterator[Violation]:
    for alias in statement.named("dv_hashkey", "dv_hashdiff"):
        for node in alias.walk():
            is_wide = isinstance(node, exp.DataType) and node.is_type("nchar", "nvarchar")
            if (
                is_wide
                or isinstance(node, exp.National)
                or (isinstance(node, exp.Anonymous) and node.name.lower() == "to_nchar")
            ):
                yield statement.violation(
                    "DV-STG-009", alias, f"{alias.alias} hashes text that is not UTF-8", "Cast to VARCHAR."
                )
    # These recipes keep another tool's hashes, which are upper-cased and in its own order.
    is_ours = statement.vault.settings.hash.recipe in ("dvflow", "dvos")
    lineage = Lineage(query)
    for alias in statement.named("dv_hashdiff"):
        whole = lineage.inlined(alias)
        # `whole` is what goes into the text. The conditions of a CASE, which only `alias` has, decide it too.
        name, read, nodes = alias.alias.lower(), columns_in(whole), [*alias.walk(), *whole.walk()]
        if is_ours and any(isinstance(node, exp.Upper | exp.Lower) and not _is_of_digest(node) for node in nodes):
            yield statement.violation(
                "DV-STG-007", alias, f"{name} changes case, and would miss a change of it", "Remove UPPER and LOWER."
            )
        satellite = next(
            (
                one
                for one in (statement.model.satellites if statement.model else ())
                if name == f"dv_hashdiff_{one.table}".lower()
            ),
            None,
        )
        payload = [column.name.lower() for column in satellite.payload] if satellite else []
        keys = [column.name.lower() for column in satellite.feed.key_columns] if satellite else []
        barred = {*_METADATA, "dv_collisioncode", *keys, *(one for one in read if one.startswith("dv_"))}
        banned = [one for one in dict.fromkeys([*read, *columns_in(alias)]) if one in barred and one not in payload]
        banned += ["the clock"] * any(map(is_clock, nodes))
        banned += ["an array"] * any(isinstance(node, exp.Array) for node in nodes)
        banned += ["a random value"] * any(isinstance(node, exp.Rand | exp.Uuid) for node in nodes)
        if banned:
            yield statement.violation(
                "DV-STG-HASHDIFF",
                alias,
                f"{name} holds {', '.join(banned)}",
                "Concatenate only attributes and child keys.",
            )
        if is_ours and whole.find(exp.Func) and [one for one in read if one in payload] != payload:
            yield statement.violation(
                "DV-STG-010",
                alias,
                f"{name} does not hash {', '.join(payload)} in that order",
                "Keep each in its place, deprecated or not, and put new ones last.",
            )


def _is_of_digest(node: exp.Expr) -> bool:
    """Changing the case of hex digits changes no comparison."""
    called = (one.name if isinstance(one, exp.Anonymous) else one.sql_name() for one in node.find_all(exp.Func))
    return any(name.lower().startswith(_DIGESTS) for name in called)
