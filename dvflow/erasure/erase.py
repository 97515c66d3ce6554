"""The order of an erasure's steps.

One transaction records the keys and changes all that holds delivered values. Rules and marts follow, each in its own.
Every step is safe to repeat, so an erasure that was killed is finished by giving the same keys again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dvflow.deploy.foundation import has_ledger, survey
from dvflow.erasure import derived, key_list, known_keys, satellites
from dvflow.erasure.known_keys import Spelling
from dvflow.erasure.old_tables import OldTables
from dvflow.erasure.source_tables import THEIR_COLUMNS, THEIR_ROWS, SourceTables, forget_fingerprints
from dvflow.erasure.work import Erased, Work
from dvflow.errors import DvflowError, UsageError, did_you_mean
from dvflow.intake.tokens import SqliteTokenStore, open_store
from dvflow.landing import token_use
from dvflow.landing.erased_keys import Codes, erased_keys
from dvflow.landing.token_check import refuse_lost_tokens
from dvflow.ledger.deployments import redeployed_meanwhile
from dvflow.ledger.erasures import Scope
from dvflow.model import names
from dvflow.model.entities import Hub
from dvflow.model.personal import erasable_columns, owners, personal_columns
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.plan.derive import derive_units
from dvflow.plan.units import SourceUnit, Unit
from dvflow.progress import each
from dvflow.session import Session, new_load_id
from dvflow.sqlgen.key_match import Key, KeyMatch, stored_key


def erase_keys(
    session: Session, hub_name: str, text: str, *, collision_code: str | None = None, tenant: str | None = None
) -> Erased:
    """Erases the keys that `text` lists, one on each line."""
    vault = session.vault
    hubs = {hub.name: hub for hub in vault.hubs}
    if hub_name not in hubs:
        raise UsageError(f"Unknown hub '{hub_name}'", did_you_mean(hub_name, hubs))
    hub = hubs[hub_name]
    headers = [[column.name for column in feed.columns] for feed in vault.hub_feeds if feed.hub.name == hub_name]
    keys = key_list.read_keys(text, hub, headers)
    if not session.retrying(lambda: has_ledger(session)):
        raise DvflowError(f"{session.address} has no vault", "Check --db.")
    if not session.dialect.capabilities.transactions:
        raise UsageError(f"dvflow cannot erase on {session.dialect.name}", "Use 'tokenise' for personal values there.")
    return _Erasure(session, hub, keys, collision_code, tenant).run()


@dataclass
class _Erasure:
    session: Session
    hub: Hub
    keys: dict[int, Key]
    collision_code: str | None
    tenant: str | None
    load_id: str = field(default_factory=new_load_id)

    def run(self) -> Erased:
        session = self.session
        session.retrying(session.refuse_masked_role)
        locks = [names.deployment_lock(session.vault.settings)]
        for unit in (*self._source_units, *self._dependants):
            locks += derived.locks_of(session, unit)
        work, found = session.retrying(lambda: self._erase_delivered(locks))
        if not found:
            return work.result
        session.retrying(self._drop_drafts)
        scopes = list(dict.fromkeys(scope for scope, _ in found))
        hashkeys = " UNION ".join(work.hashkeys(match, codes) for codes, match in self._matches(scopes).items())
        derived.follow(work, self._dependants, hashkeys)
        session.retrying(lambda: self._seal_keys(work, [spelling for _, spelling in found]))
        work.result.left = list(dict.fromkeys(work.result.left))
        work.result.notes += self._notes()
        work.result.notes.append(
            "The sources, backups and the engine's old copies of changed rows may still have the values."
            " docs/erasure.md says how to clear them."
        )
        return work.result

    @cached_property
    def _models(self) -> list[SourceModel]:
        models = self.session.vault.source_models.values()
        return [model for model in models if any(feed.hub.name == self.hub.name for feed in model.hub_feeds)]

    @cached_property
    def _source_units(self) -> list[Unit]:
        """The units of the hub's sources, and of those that may be about to land the same tokens."""
        vault = self.session.vault
        sources = {model.source.name for model in self._models}
        sources.update(s.name for s in vault.sources if any(column.protection == "token" for column in s.columns))
        units = derive_units(vault, with_retired=True)
        return [unit for unit in units if isinstance(unit, SourceUnit) and unit.source in sources]

    @cached_property
    def _satellite_tables(self) -> set[Relation]:
        tables = set()
        for model in self._models:
            for owner in owners(model, self.hub.name):
                for satellite in satellites.storing(model, owner.columns):
                    for changed in (satellite, *satellites.trackers_of(model, satellite)):
                        tables |= {names.vault_table(model, changed), names.stored_table(model, changed)}
        return tables

    @cached_property
    def _dependants(self) -> list[Unit]:
        changed = set(self._satellite_tables)
        for model in self._models:  # a rule may read these too
            changed |= {names.landing(model), names.staging(model), names.persistent_staging(model)}
        return derived.dependants(derive_units(self.session.vault), changed)

    def _erase_delivered(self, locks: Sequence[Relation]) -> tuple[Work, list[tuple[Scope, Spelling]]]:
        session, engine, work = self.session, self.session.engine, Work(self.session, self.hub)
        survey(session, afresh=True)
        spellings = known_keys.spellings_of(work, self.keys)
        engine.create_temporary(known_keys.GIVEN_KEYS, known_keys.GIVEN_COLUMNS)
        engine.create_temporary(THEIR_ROWS, THEIR_COLUMNS)
        engine.create_temporary(satellites.STATES, satellites.state_columns(session.vault.settings.hash.type))
        with engine.transaction(*locks):
            engine.expect_bulk()
            latest = session.ledger.deployments.latest()
            for source, deployment in session.deployed.items():
                if latest[source].revision != deployment.revision:
                    raise redeployed_meanwhile(source)
            found = known_keys.known(work, spellings, self.collision_code, self.tenant)
            lines = {spelling.line for _, spelling in found}
            work.result.keys, work.result.unknown = len(lines), sorted(self.keys.keys() - lines)
            if found:
                session.ledger.erasures.add({(scope, stored_key(one.key)) for scope, one in found}, self.load_id)
                self._erase_tables(work, list(dict.fromkeys(scope for scope, _ in found)))
            if work.dropped_tokens:
                refuse_lost_tokens(session)  # or the values would stay in the vault's real store
            # Before the commit, since nothing would lead to these tokens after it.
            work.result.tokens = token_use.forget_unused(session, work.dropped_tokens)
            if not isinstance(session.vault.token_store, Path):  # a store of the user's own made these just now
                token_use.forget_unused(session, {token for one in spellings for token in one.tokens})
        return work, found

    def _erase_tables(self, work: Work, scopes: Sequence[Scope]) -> None:
        sources = []
        for model in each("source", self._models, lambda model: model.source.name):
            for owner in owners(model, self.hub.name):
                if match := erased_keys(self.session, owner.feed, scopes, self.load_id):
                    source = SourceTables(work, model, owner, match)
                    source.find()
                    for satellite in satellites.storing(model, owner.columns):
                        satellites.SatelliteRows(source, satellite).erase()
                    source.erase()
                    sources.append(source)
            if model.source.table:
                forget_fingerprints(work, model)
        holding_values = [unit for unit in self._dependants if unit.kind not in ("pit", "bridge")]
        personal = self._satellite_tables.union(*(_valued_outputs(unit) for unit in holding_values))
        OldTables(work, sources, self._matches(scopes), personal).erase()
        for unit in self._dependants:  # so that any run brings them in line, even if this command dies first
            derived.outdate(self.session, unit)

    def _drop_drafts(self) -> None:
        """A rebuild that was killed has left a copy of the values. The next one starts over, so it needs none."""
        engine, settings = self.session.engine, self.session.vault.settings
        schema = names.draft_schema(settings)
        if engine.catalog([schema]).names(schema):
            with engine.holding(names.deployment_lock(settings)):
                engine.execute(f"DROP SCHEMA IF EXISTS {engine.dialect.schema(schema)} CASCADE")

    def _matches(self, scopes: Sequence[Scope]) -> dict[Codes, KeyMatch]:
        query = self.session.ledger.erasures.keys_query
        return {
            scope.codes: KeyMatch(self.session.dialect, query(scope.hub, [scope], self.load_id), scope.treatments)
            for scope in scopes
        }

    def _seal_keys(self, work: Work, spellings: Sequence[Spelling]) -> None:
        """A tokenised key's value goes too, but the store must still give it its token, or it would be a new key."""
        session, dialect = self.session, self.session.dialect
        tokens = {token for spelling in spellings for token in spelling.tokens}
        if not tokens:
            return
        store = open_store(session.vault.token_store)
        if not isinstance(store, SqliteTokenStore):
            work.result.notes.append(
                "The token store keeps the keys' own values, since later deliveries are recognised by their tokens."
                " Once no source sends them, `dvflow erase` without --hub forgets them."
            )
            return
        erasures = session.ledger.erasures
        erased = " UNION ".join(
            work.hashkeys(KeyMatch(dialect, erasures.keys_query(scope.hub, [scope]), scope.treatments), scope.codes)
            for scope in erasures.scopes()
            if scope.hub == self.hub.name
        )
        is_kept = f"{dialect.quote(self.hub.hashkey)} NOT IN ({erased})"
        places = list(token_use.stored_places(session, but_keys_of=self.hub.name))
        for part in self.hub.business_key:
            places.append(token_use.Place(dialect.relation(work.hub_table), dialect.quote(part), is_kept))
        unshared = token_use.unused(session, tokens, places)
        work.result.tokens += store.seal(sorted(unshared), any_case=known_keys.is_caseless(work))
        if shared := len(tokens - unshared):
            work.result.notes.append(
                f"The token store keeps {shared} of the keys' own values, which other rows have too."
            )

    def _notes(self) -> Iterator[str]:
        for model in self.session.vault.rules:
            events = model.source.rule.events if model.source.rule else ()
            if any(feed.same_as for feed in events) and model.hub_feeds[0].hub.name == self.hub.name:
                yield "Events that came under an anonymous id keep their payloads until that id is erased too."
        for model in self._models:
            source = model.source
            erased = {column for owner in owners(model, self.hub.name) for column in owner.columns}
            own_keys = {column for feed in model.hub_feeds if feed.hub.name == self.hub.name for column in feed.columns}
            erasable = erasable_columns(model)
            if of_others := [column.name for column in erasable if column not in erased]:
                yield f"Source '{source.name}' keeps {', '.join(of_others)}, which belong to the keys of another hub."
            marked = [column for column in personal_columns(model.source) if column.pii or column.protection]
            if placing := [column.name for column in marked if column not in erasable and column not in own_keys]:
                yield f"Source '{source.name}' keeps {', '.join(placing)}, by which its rows are identified or ordered."
            if source.table:
                yield (
                    f"dvflow keeps a fingerprint of each row that is still in {source.table}. Once the keys' rows have"
                    " left it, run, and erase the keys again."
                )


def _valued_outputs(unit: Unit) -> Sequence[Relation]:
    """A business hub or link has only keys."""
    return [table for table in unit.outputs if not table.name.startswith(("hub_", "lnk_"))]
