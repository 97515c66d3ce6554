"""The statements that examine a table which another tool filled, and make it dvflow's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dvflow.model.columns import DATE, TEXT, TIMESTAMP, Column
from dvflow.model.entities import HubFeed, LinkFeed, Satellite
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.layout import TIMES, Layout
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.recipe import Operand, Recipe
from dvflow.sqlgen.templates import render

_APPLIED, _LOADED = TIMES


@dataclass(frozen=True)
class Existing:
    """The SQL for one existing table, which its expressions call `t`.

    `hub_keys`, `link_keys` and `hashdiffs` each return a query of one row: how many hashes were recomputed, and how
    many of them differ from the stored ones.
    """

    layout: Layout

    @property
    def dialect(self) -> Dialect:
        return self.layout.dialect

    @property
    def recipe(self) -> Recipe:
        return recipe_for(self.dialect, self.layout.model.settings.hash)

    @property
    def table(self) -> str:
        return self.dialect.relation(self.layout.named.relation)

    @property
    def key(self) -> str:
        return self.layout.read(self.layout.entity.hashkey)

    def missing_columns(self) -> list[Column]:
        """Returns the columns that adoption adds. A time that is stored as a date gets a timestamp beside it."""
        layout = self.layout
        missing = []
        for time in TIMES:
            if [place.type for place in layout.places(time)] == [DATE]:
                missing.append(Column(time, TIMESTAMP))
        return missing + [column for column in layout.table.columns if not layout.column(column.name)]

    def faults(self) -> Iterator[tuple[str, str]]:
        """Yields queries that count what should not be there, each with its meaning. Each relies on those before it."""
        layout, dialect, entity = self.layout, self.dialect, self.layout.entity
        hex_digits = f"[0-9a-f]{{{2 * self.recipe.settings.type.precision}}}"
        hash_columns = [column for column in layout.own.columns if column.type.name == "hash"]
        for column in hash_columns:
            for place in layout.places(column.name):
                if place.is_text:
                    query = self._count(f"NOT {dialect.matches(place.value(dialect, 't'), hex_digits)}")
                    yield query, f"rows whose {place.name} is not lower-case hex of the algorithm's length"
        applied = layout.read(_APPLIED)
        yield self._count(f"{self.key} IS NULL OR {applied} IS NULL"), "rows without a key or a time"
        identity = list(self._identity().values()) if isinstance(entity, Satellite) else [self.key]
        yield self._count_repeated(identity, "COUNT(*)"), "rows that are stored more than once"
        if isinstance(entity, Satellite) and entity.kind.holds_sets:
            query = self._count_repeated([self.key, layout.read(_LOADED)], f"COUNT(DISTINCT {applied})")
            yield query, "sets whose members have different applied timestamps"

    def extent(self) -> str:
        """Returns a query of the number of rows and the newest applied timestamp."""
        return f"SELECT COUNT(*), MAX({self.layout.read(_APPLIED)}) FROM {self._without_ghosts}"

    def hub_keys(self, feeds: Sequence[HubFeed], sample: int | None) -> str:
        """Recomputes a hub's hash keys. A key agrees if any of the hub's feeds would give it."""
        business_key = feeds[0].hub.business_key
        parts = tuple(Column(name, TEXT) for name in business_key)
        computed = dict.fromkeys(self.recipe.hashkey(replace(feed, columns=parts)) for feed in feeds)
        return _comparison(self._rows(business_key), list(computed), sample)

    def link_keys(self, feed: LinkFeed, hubs: Mapping[str, Existing], sample: int | None) -> str:
        """Recomputes a link's hash keys from the business keys in its hubs."""
        quote, link = self.dialect.quote, feed.link
        values = []
        joins = []
        conditions = []
        participants = []
        for position, participant in enumerate(feed.participants):
            hub = participant.hub
            alias = f"h{position}"
            stored_key = f"l.{quote(participant.link_column)}"
            # Two hubs may use the same names, so each part of a business key gets a name of its own.
            parts = {f"dv_{alias}_{number}": name for number, name in enumerate(hub.business_key)}
            values += [f"{alias}.{quote(name)} AS {quote(part)}" for part, name in parts.items()]
            hub_rows = hubs[hub.table]._rows(hub.business_key)
            joins.append(f"LEFT JOIN ({hub_rows}) {alias} ON {alias}.dv_stored = {stored_key}")
            conditions.append(f"({alias}.dv_stored IS NOT NULL OR {stored_key} = {self.recipe.zero})")
            participants.append(replace(participant, columns=tuple(Column(part, TEXT) for part in parts)))
        values += [f"l.{quote(name)}" for name in link.identity]
        link_rows = self._rows((*link.participant_columns, *link.identity))
        rows = (
            f"SELECT l.dv_stored, {', '.join(values)} FROM ({link_rows}) l {' '.join(joins)}"
            f" WHERE {' AND '.join(conditions)}"
        )
        identity = tuple(Column(name, TEXT) for name in link.identity)
        computed = self.recipe.hashkey(replace(feed, participants=tuple(participants), identity=identity))
        return _comparison(rows, [computed], sample)

    def hashdiffs(self, sample: int | None) -> str:
        """Recomputes a satellite's hashdiffs, where it has stored any."""
        return _comparison(f"SELECT * FROM ({self._states()}) s WHERE dv_stored IS NOT NULL", ["dv_computed"], sample)

    def number_rows(self, last_sid: int) -> str:
        """Returns the statement that gives a satellite's rows a dv_sid after `last_sid`, and dvflow's other values."""
        layout = self.layout
        computed = {
            "dv_sid": "n.dv_number",
            "dv_hashdiff": "n.dv_computed",
            "dv_sequence": "n.dv_position",
            "dv_childkey": self.recipe.digest("n.dv_member"),
        }
        values: dict[str, str] = {}
        for name, value in computed.items():
            if name in layout.own.column_names:
                values.update(layout.written(name, value))
        context = {"values": values, "states": self._states(), "identity": self._identity(), "last_sid": last_sid}
        return render("adopt/number", self.dialect, layout.model.settings, table=layout.named.relation, **context)

    @property
    def _without_ghosts(self) -> str:
        return f"{self.table} t WHERE {self.layout.is_no_ghost}"

    @property
    def _satellite(self) -> Satellite:
        assert isinstance(self.layout.entity, Satellite)
        return self.layout.entity

    def _operands(self, columns: Sequence[Column]) -> list[Operand]:
        return [(self.layout.read(column.name), column.type) for column in columns]

    def _identity(self) -> dict[str, str]:
        """Returns the expressions that tell a satellite's rows apart.

        `dv_member` is the text that staging hashes into a child key or a set.
        """
        satellite = self._satellite
        applied = self.layout.read(_APPLIED)
        identity = {"dv_key": self.key, "dv_applied": applied, "dv_loaded": self.layout.read(_LOADED)}
        if satellite.kind.holds_sets:
            identity["dv_member"] = self.recipe.diff_input(self._operands(satellite.payload))
        elif satellite.has_child_key:
            operands = self._operands(satellite.child_key)
            if not operands:
                operands = [(applied, TIMESTAMP), *self._operands(satellite.payload)]
            identity["dv_member"] = self.recipe.diff_input(operands)
        return identity

    def _states(self) -> str:
        """Returns a query of each satellite row's identity, with its stored and its recomputed hashdiff."""
        satellite = self._satellite
        values = self._identity() | {"dv_stored": self.layout.read("dv_hashdiff")}
        if not satellite.kind.holds_sets:
            values["dv_computed"] = self.recipe.state_hash(satellite.payload, self._operands(satellite.payload), ())
        listed = ", ".join(f"{value} AS {name}" for name, value in values.items())
        rows = f"SELECT {listed} FROM {self._without_ghosts}"
        return render("adopt/states", self.dialect, self.layout.model.settings, satellite=satellite, rows=rows)

    def _rows(self, columns: Sequence[str]) -> str:
        listed = ", ".join(f"{self.layout.read(name)} AS {self.dialect.quote(name)}" for name in columns)
        return f"SELECT {self.key} AS dv_stored, {listed} FROM {self._without_ghosts}"

    def _count(self, condition: str) -> str:
        return f"SELECT COUNT(*) FROM {self.table} t WHERE {condition}"

    def _count_repeated(self, identity: Sequence[str], count: str) -> str:
        groups = f"SELECT 1 AS one FROM {self._without_ghosts} GROUP BY {', '.join(dict.fromkeys(identity))}"
        return f"SELECT COUNT(*) FROM ({groups} HAVING {count} > 1) repeated"


def _comparison(rows: str, computed: Sequence[str], sample: int | None) -> str:
    # Hashes are spread evenly, so the smallest are a fair sample, and the same one each time.
    sampled = f"{rows} ORDER BY dv_stored LIMIT {sample}" if sample else rows
    agrees = " OR ".join(f"dv_stored = {digest}" for digest in computed)
    return f"SELECT COUNT(*), COUNT(*) - COUNT(CASE WHEN {agrees} THEN 1 END) FROM ({sampled}) sampled"
