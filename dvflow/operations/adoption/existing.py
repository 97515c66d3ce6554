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


@dataclass(frozen=True)
class Existing:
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
        layout = self.layout
        missing = [column for column in layout.table.columns if not layout.column(column.name)]
        dates = [time for time in TIMES if [place.type for place in layout.places(time)] == [DATE]]
        return [*(Column(time, TIMESTAMP) for time in dates), *missing]

    def faults(self) -> Iterator[tuple[str, str]]:
        """Queries that count what should not be there, each with its meaning. Later ones rely on the earlier."""
        layout, dialect = self.layout, self.dialect
        digits = f"[0-9a-f]{{{2 * self.recipe.settings.type.precision}}}"
        for column in (column for column in layout.own.columns if column.type.name == "hash"):
            for place in (place for place in layout.places(column.name) if place.is_text):
                condition = f"NOT {dialect.matches(place.value(dialect, 't'), digits)}"
                yield self._count(condition), f"rows whose {place.name} is not lower-case hex of the algorithm's length"
        yield self._count(f"{self.key} IS NULL OR {layout.read(TIMES[0])} IS NULL"), "rows without a key or a time"
        identity = list(self._identity().values()) if isinstance(layout.entity, Satellite) else [self.key]
        yield self._repeated(identity, "COUNT(*)"), "rows that are stored more than once"
        if isinstance(layout.entity, Satellite) and layout.entity.kind.holds_sets:
            repeated = self._repeated([self.key, layout.read(TIMES[1])], f"COUNT(DISTINCT {layout.read(TIMES[0])})")
            yield repeated, "sets whose members have different applied timestamps"

    def extent(self) -> str:
        """The number of rows, and the newest applied timestamp."""
        return f"SELECT COUNT(*), MAX({self.layout.read(TIMES[0])}) FROM {self.table} t WHERE {self.layout.is_no_ghost}"

    def hub_keys(self, feeds: Sequence[HubFeed], sample: int | None) -> str:
        """How many hashes were recomputed, and how many of them differ. So do the next two."""
        parts = [Column(name, TEXT) for name in feeds[0].hub.business_key]
        computed = dict.fromkeys(self.recipe.hashkey(replace(feed, columns=tuple(parts))) for feed in feeds)
        return _compared(self._rows([part.name for part in parts]), list(computed), sample)

    def link_keys(self, feed: LinkFeed, hubs: Mapping[str, Existing], sample: int | None) -> str:
        """From the business keys in its hubs."""
        quote, link = self.dialect.quote, feed.link
        values, joins, conditions, participants = [], [], [], []
        for position, one in enumerate(feed.participants):
            alias, stored = f"h{position}", f"l.{quote(one.link_column)}"
            parts = {f"dv_{alias}_{number}": name for number, name in enumerate(one.hub.business_key)}
            values += [f"{alias}.{quote(name)} AS {quote(part)}" for part, name in parts.items()]
            hub = hubs[one.hub.table]._rows(one.hub.business_key)
            joins.append(f"LEFT JOIN ({hub}) {alias} ON {alias}.dv_stored = {stored}")
            conditions.append(f"({alias}.dv_stored IS NOT NULL OR {stored} = {self.recipe.zero})")
            participants.append(replace(one, columns=tuple(Column(part, TEXT) for part in parts)))
        values += [f"l.{quote(name)}" for name in link.identity]
        own = self._rows((*link.participant_columns, *link.identity))
        rows = (
            f"SELECT l.dv_stored, {', '.join(values)} FROM ({own}) l {' '.join(joins)} WHERE {' AND '.join(conditions)}"
        )
        identity = tuple(Column(name, TEXT) for name in link.identity)
        return _compared(
            rows, [self.recipe.hashkey(replace(feed, participants=tuple(participants), identity=identity))], sample
        )

    def hashdiffs(self, sample: int | None) -> str:
        return _compared(f"SELECT * FROM ({self._states()}) s WHERE dv_stored IS NOT NULL", ["dv_computed"], sample)

    def number(self, last_sid: int) -> str:
        layout = self.layout
        wanted = {"dv_sid": "n.dv_number", "dv_hashdiff": "n.dv_computed", "dv_sequence": "n.dv_position"}
        wanted["dv_childkey"] = self.recipe.digest("n.dv_member")
        values = dict(
            pair for name in wanted if name in layout.own.column_names for pair in layout.written(name, wanted[name])
        )
        context = {"values": values, "states": self._states(), "identity": self._identity(), "last_sid": last_sid}
        return render("adopt/number", self.dialect, layout.model.settings, table=layout.named.relation, **context)

    @property
    def _satellite(self) -> Satellite:
        assert isinstance(self.layout.entity, Satellite)
        return self.layout.entity

    def _operands(self, columns: Sequence[Column]) -> list[Operand]:
        return [(self.layout.read(column.name), column.type) for column in columns]

    def _identity(self) -> dict[str, str]:
        """What tells a satellite's rows apart. `dv_member` is what staging hashes into a child key or a set."""
        satellite, (applied, loaded) = self._satellite, map(self.layout.read, TIMES)
        identity = {"dv_key": self.key, "dv_applied": applied, "dv_loaded": loaded}
        if satellite.kind.holds_sets:
            identity["dv_member"] = self.recipe.diff_input(self._operands(satellite.payload))
        elif satellite.has_child_key:
            own = self._operands(satellite.child_key) or [(applied, TIMESTAMP), *self._operands(satellite.payload)]
            identity["dv_member"] = self.recipe.diff_input(own)
        return identity

    def _states(self) -> str:
        satellite = self._satellite
        values = self._identity() | {"dv_stored": self.layout.read("dv_hashdiff")}
        if not satellite.kind.holds_sets:
            values["dv_computed"] = self.recipe.state_hash(satellite.payload, self._operands(satellite.payload), ())
        listed = ", ".join(f"{value} AS {name}" for name, value in values.items())
        rows = f"SELECT {listed} FROM {self.table} t WHERE {self.layout.is_no_ghost}"
        return render("adopt/states", self.dialect, self.layout.model.settings, satellite=satellite, rows=rows)

    def _rows(self, columns: Sequence[str]) -> str:
        listed = ", ".join(f"{self.layout.read(name)} AS {self.dialect.quote(name)}" for name in columns)
        return f"SELECT {self.key} AS dv_stored, {listed} FROM {self.table} t WHERE {self.layout.is_no_ghost}"

    def _count(self, condition: str) -> str:
        return f"SELECT COUNT(*) FROM {self.table} t WHERE {condition}"

    def _repeated(self, identity: Sequence[str], count: str) -> str:
        groups = f"SELECT 1 AS one FROM {self.table} t WHERE {self.layout.is_no_ghost} GROUP BY {', '.join(dict.fromkeys(identity))}"
        return f"SELECT COUNT(*) FROM ({groups} HAVING {count} > 1) repeated"


def _compared(rows: str, computed: Sequence[str], sample: int | None) -> str:
    # Hashes are spread evenly, so the smallest are a fair sample, and the same one each time.
    sampled = f"{rows} ORDER BY dv_stored LIMIT {sample}" if sample else rows
    agrees = " OR ".join(f"dv_stored = {hash}" for hash in computed)
    return f"SELECT COUNT(*), COUNT(*) - COUNT(CASE WHEN {agrees} THEN 1 END) FROM ({sampled}) sampled"
