"""The SQL of satellites and reference tables. One timeline loader serves every kind."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dvflow.handler import CheckQuery
from dvflow.loading.in_order import InOrder, Previous
from dvflow.loading.transaction import Claim
from dvflow.model import names
from dvflow.model.columns import INTEGER, TIMESTAMP
from dvflow.model.entities import Satellite
from dvflow.plan.units import SatelliteUnit
from dvflow.raw_vault.loader_sql import LoaderSql
from dvflow.raw_vault.lookup import Lookup
from dvflow.raw_vault.staging import observations_query, staged_hashes
from dvflow.raw_vault.stretches import stretches
from dvflow.raw_vault.timeline import Timeline
from dvflow.session import Session
from dvflow.sqlgen import row_rules
from dvflow.sqlgen.ddl import View
from dvflow.sqlgen.key_codes import group_code
from dvflow.sqlgen.peer_recipes import recipe_for
from dvflow.sqlgen.tables import END_OF_TIME, GHOST_TIME, required, state_columns


class SatelliteSql(LoaderSql[SatelliteUnit]):
    @property
    def satellite(self) -> Satellite:
        return self.unit.satellite

    @property
    def can_read_stream(self) -> bool:
        return not (self.satellite.feed.unravelled or self.unit.model.source.is_change_feed)

    def new_rows(self, *, is_audit: bool = False) -> str:
        return self._new_rows(self.timeline(is_audit=is_audit))

    def new_rows_in_steps(self, session: Session, claim: Claim) -> Iterator[str]:
        source, engine = self.unit.model.source, session.engine
        # An overridden template may know nothing of stretches.
        if not source.is_full or source.rule or self.unit.model.settings.templates:
            yield self.new_rows()
            return
        first, *later = stretches(session, self.unit, claim)
        stored_table = self.dialect.relation(names.stored_table(self.unit.model, self.satellite))
        last_sid = int(engine.value(f"SELECT COALESCE(MAX(dv_sid), 0) FROM {stored_table}")) if later else 0
        has_changed_keys = True
        for stretch in (first, *later):
            timeline = replace(self.timeline(), stretch=stretch, last_sid=last_sid)
            if stretch.is_quiet and has_changed_keys:
                has_changed_keys = bool(engine.value(self.render("load/changed_keys", t=timeline)))
            if has_changed_keys or not stretch.is_quiet:
                yield self._new_rows(timeline)
                has_changed_keys = True

    def new_rows_in_order(self, batch: InOrder) -> str | None:
        if not self._has_in_order_path:
            return None
        return self.render(
            "load/satellite_in_order",
            batch=batch,
            t=self.timeline(),
            is_distinct=self._key_name in batch.distinct_keys,
            is_single=batch.applied is not None or self.has_single_keys(batch),
            previous=self._comparable_previous(batch),
        )

    @property
    def key_names(self) -> set[str]:
        return {self._key_name} if self._has_in_order_path else set()

    def can_share_rows(self, batch: InOrder) -> bool:
        if not self._has_in_order_path or self.satellite.feed.unravelled:
            return False
        return batch.previous == self._comparable_previous(batch)

    def constant_values(self) -> dict[str, str]:
        return {"dv_tenant_id": self.dialect.literal(self.satellite.feed.tenant)}

    def new_rows_by_key(self, claim: Claim) -> str | None:
        model = self.unit.model
        # An overridden template may hash other columns than those in the code.
        code = None if model.settings.templates else group_code(self.dialect, model, self.satellite)
        if claim.small is None or model.source.is_full or (model.source.is_change_feed and code is None):
            return None
        timeline = replace(self.timeline(), lookup=Lookup(claim.small, code, dict(staged_hashes(self.context, model))))
        observations = observations_query(timeline) if timeline.secondary else None
        return self.render("load/satellite", t=timeline, observations=observations)

    def unchecked_rows(self, first_checked: int) -> Iterator[tuple[str, str]]:
        recipe = recipe_for(self.dialect, self.unit.model.settings.hash)
        context = {"unit": self.unit, "first_screened": first_checked}
        for rule in row_rules.null_key_rules(recipe, [self.satellite]):
            yield rule.reason, self.render("load/unscreened", rule=rule, conflict=None, **context)
        for conflict in row_rules.conflicts(recipe, [self.satellite], mapped=self.context.mapped):
            yield conflict.reason, self.render("load/unscreened", conflict=conflict, **context)

    def reader_views(self) -> Iterator[View]:
        table, state = self.table, state_columns(self.satellite)
        of_state = set(state)
        leading = [column for column in table.columns if column not in of_state]
        columns = (*leading, *required(dv_applied_timestamp_end=TIMESTAMP, dv_currentflag=INTEGER), *state)
        history = self.render(
            "deploy/history_view",
            satellite=self.satellite,
            table=table,
            leading_columns=leading,
            state_columns=state,
            end_of_time=END_OF_TIME,
        )
        yield View(names.history_view(table.relation), history, columns=columns)
        yield View(names.current_view(table.relation), self.render("deploy/current_view", table=table), columns=columns)

    def ghost(self) -> dict[str, str]:
        by_type = {
            "hash": self.dialect.binary("00" * self.unit.model.settings.hash.type.precision),
            "timestamp": self.dialect.literal(GHOST_TIME),
            "text": "'GHOST'",
            "integer": "0",
            "boolean": "FALSE",
        }
        values = {column.name: by_type[column.type.name] for column in self.table.columns if not column.optional}
        is_activity_stream = self.satellite.carried and not self.satellite.is_reference
        if is_activity_stream:  # its readers count on these
            values |= dict.fromkeys(("activity", "activity_id", "link"), "'GHOST'")
            values["feature_json"] = self.dialect.json_value("'{}'")
        return values

    def table_checks(self) -> Iterator[CheckQuery]:
        satellite, parent = self.satellite, self.satellite.feed.parent
        version = [*satellite.key, "dv_applied_timestamp", "dv_load_timestamp"]
        if satellite.kind.holds_sets:
            version.append("dv_sequence")
        yield self.check("duplicate_versions", "duplicates", "versions with more than one row", columns=version)
        yield self.check("duplicate_versions", "duplicates", "values of dv_sid that are used twice", columns=["dv_sid"])
        if not satellite.is_reference:
            meaning = f"rows whose key is not in {parent.table}"
            yield self.check("orphans", "orphans", meaning, column=satellite.hashkey, parent=parent, is_satellite=True)
        yield self.check("ghosts", "ghosts", "missing, surplus or malformed ghost rows", satellite=satellite)
        if self.layout:
            meaning = "rows that another tool wrote after adoption, and that dvflow does not see"
            existing = {"table": self.dialect.relation(self.layout.named.relation), "is_real": self.layout.is_no_ghost}
            yield self.check("foreign_rows", "foreign_rows", meaning, existing=existing)
        # Stated dates may overlap, and a feed may give a driver its relationships one at a time.
        if satellite.drivers and not satellite.stated_dates and not satellite.source.is_change_feed:
            meaning = "relationships that overlap, or are open together but were never delivered together"
            yield self.check(
                "overlapping_effectivity", "overlaps", meaning, satellite=satellite, end_of_time=END_OF_TIME
            )

    @property
    def _has_in_order_path(self) -> bool:
        return not self.timeline().secondary and not self.unit.model.source.is_change_feed

    @property
    def _key_name(self) -> str:
        return row_rules.key_name(self.satellite.feed, self.satellite.child_key)

    def _new_rows(self, timeline: Timeline) -> str:
        # The deployed view has the observations for the next load, from its first new delivery to the end of time.
        fits_view = not (timeline.is_audit or timeline.stretch or timeline.id_range)
        observations = observations_query(timeline) if timeline.secondary and not fits_view else None
        return self.render("load/satellite", t=timeline, observations=observations)

    def timeline(self, *, is_audit: bool = False) -> Timeline:
        model, mapped = self.unit.model, self.context.mapped
        return Timeline(
            self.dialect, model, self.satellite, mapped, is_audit, id_range=self.id_range, stream=self.stream
        )

    def _comparable_previous(self, batch: InOrder) -> Previous | None:
        """The previous delivery, if equal values in it mean an equal state of this satellite."""
        previous = batch.previous
        # An overridden template may hash other columns than those that would be compared.
        if previous is None or self.satellite.feed.unravelled or self.unit.model.settings.templates:
            return None
        last_addition = max(self.context.mapped.added_to(self.satellite).values(), default=0)
        has_same_attributes = min(previous.id, *batch.ids) >= last_addition
        has_one_row_per_key = self._key_name in batch.distinct_keys & previous.distinct_keys
        return previous if has_same_attributes and has_one_row_per_key else None
