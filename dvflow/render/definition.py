"""What was deployed for a source, as the ledger stores it, and which edits to it are safe."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from dvflow.model import names
from dvflow.model.columns import Column, header_key
from dvflow.model.entities import Hub, HubFeed, Link, LinkFeed, Satellite
from dvflow.model.relation import Relation, Schema
from dvflow.model.storage import nameable_columns
from dvflow.model.vault import HashSettings, SourceModel
from dvflow.plan.derive import loader_id
from dvflow.render.templates import templates_digest
from dvflow.render.timeline import Mapped
from dvflow.version import __version__

Facts = dict[str, Any]


@dataclass
class Definition:
    """Part of the stored format. What leaves the manifest stays here, since its tables and hashes stay too.

    `fixed` maps each thing to the facts on which its stored rows depend. `payloads` holds each satellite's hashdiff
    columns, and `inputs` what each loader reads, so that one which reads more starts again from the first delivery.
    The `*_from` fields give the delivery since which each satellite, added attribute, column and alias is declared.
    """

    fixed: dict[str, Facts] = field(default_factory=dict)
    payloads: dict[str, list[str]] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)
    satellites_from: dict[str, int] = field(default_factory=dict)
    attributes_from: dict[str, dict[str, int]] = field(default_factory=dict)
    columns_from: dict[str, int] = field(default_factory=dict)
    aliases_from: dict[str, int] = field(default_factory=dict)
    views: list[list[str | None]] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> Definition:
        return cls(**json.loads(text))

    @classmethod
    def of(cls, model: SourceModel) -> Definition:
        inputs: dict[str, list[str]] = {}
        for feed in model.hub_feeds:
            inputs.setdefault(loader_id(model, feed.hub), []).append(json.dumps(_key(feed)))
        for satellite in model.satellites:
            if satellite.type == "extended_tracking":
                inputs[satellite.table] = [tracked.table for tracked in model.tracked_by(satellite)]
        payloads = {satellite.table: _names(satellite.payload) for satellite in model.satellites}
        columns = dict.fromkeys(_names(model.source.columns), 1)
        if model.source.family:
            table = names.persistent_staging(model).name
            payloads[table] = list(columns)
            inputs[table] = [json.dumps([model.source.family.filter, model.source.family.detect_deletes])]
        aliases = {header_key(alias): 1 for column in model.source.columns for alias in column.aliases}
        return cls(dict(_fixed(model)), payloads, inputs, columns_from=columns, aliases_from=aliases)

    @property
    def mapped(self) -> Mapped:
        return Mapped(self.satellites_from, self.attributes_from)

    @property
    def view_relations(self) -> list[Relation]:
        return [Schema(str(schema), database).relation(str(name)) for database, schema, name in self.views]

    def note_views(self, views: Iterable[Relation]) -> None:
        self.views = [[view.schema.database, view.schema.name, view.name] for view in views]

    def dump(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def unsafe_edits(self, new: Definition) -> Iterator[str]:
        """Each edit that would change the hashes or the meaning of stored rows."""
        for thing, facts in new.fixed.items():
            for fact, value in facts.items():
                if (old := self.fixed.get(thing, {}).get(fact, value)) != value:
                    yield f"the {fact} of {thing} was {_shown(old)}, and is now {_shown(value)}"
        for table, payload in new.payloads.items():
            old = self.payloads.get(table, [])
            if payload[: len(old)] != old:
                yield (
                    f"the attributes of {table} were {_shown(old)}, and are now {_shown(payload)} (a new one goes last,"
                    " and an old one keeps its place as a 'deprecated' column)"
                )

    def followed_by(self, new: Definition, next_delivery: int) -> Definition:
        attributes_from = dict(self.attributes_from)
        for table, payload in new.payloads.items():
            if added := payload[len(self.payloads.get(table, payload)) :]:
                attributes_from[table] = attributes_from.get(table, {}) | dict.fromkeys(added, next_delivery)
        return Definition(
            self.fixed | new.fixed,
            self.payloads | new.payloads,
            self.inputs | new.inputs,
            _counting_from(self.satellites_from, new.payloads, next_delivery),
            attributes_from,
            _counting_from(self.columns_from, new.columns_from, next_delivery),
            _counting_from(self.aliases_from, new.aliases_from, next_delivery),
        )

    def restarted_by(self, new: Definition) -> list[str]:
        """The loaders that now read something which they did not."""
        return [unit for unit, inputs in new.inputs.items() if set(inputs) - set(self.inputs.get(unit, inputs))]


def fingerprint(model: SourceModel) -> str:
    """Changes with the source's part of the manifest, and with dvflow's SQL."""
    settings = model.settings
    shaping = (settings.hash, settings.schemas, settings.jira_id, settings.delta_views)
    source = model.source
    satellites = [(one.table, names.secondary_staging(model, one)) for one in model.satellites]
    facts = (
        (__version__, templates_digest(settings), shaping),
        (source.badge.tenant, source.badge.collision_code, source.table, source.is_kappa, satellites),
        (source.rule, source.family and source.family.key_groups, source.ingest, bool(source.review)),
        [(feed.code_column, feed.tenant_column) for feed in model.hub_feeds],
        source.complete_when,
    )
    text = f"{facts}{Definition.of(model).dump()}"
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def hashing(settings: HashSettings) -> str:
    options = ", with tenants" * settings.with_tenant + ", upper-cased hashdiffs" * settings.has_upper_hashdiffs
    return f"{settings.algorithm}, recipe {settings.recipe}{options}"


def _counting_from(known: dict[str, int], declared: Iterable[str], next_delivery: int) -> dict[str, int]:
    """What has left the manifest is forgotten, since deliveries land without it until it comes back."""
    return {name: known.get(name, next_delivery) for name in declared}


def _fixed(model: SourceModel) -> Iterator[tuple[str, Facts]]:
    source, schemas = model.source, model.settings.schemas
    yield (
        f"source {source.name}",
        {
            "badge": source.badge.name,
            "hashing": hashing(model.settings.hash),
            "delivery": source.delivery,
            "applied timestamp": f"column {source.applied_column.name}" if source.applied_column else "the file's",
            "timezone": source.timezone,
            "order_by": _names(source.order_by),
            "ranking of deliveries": "appended" if source.pools_deliveries else "separate",
            "schemas": [schema.name for schema in (schemas.landing, schemas.vault, schemas.errors)],
        },
    )
    if family := source.family:
        shape = {
            "key": _names(family.key),
            "normalisation": list(family.normalise_key),
            "system columns": [name for _, name in family.system_columns],
        }
        yield f"the persistent staging of {source.name}", shape
    for column in source.columns:
        yield f"column {column.name}", {"type": str(column.type), "protection": column.protection}
    for feed in model.hub_feeds:
        yield feed.hub.table, {"business key": list(feed.hub.business_key), **_storage(model, feed.hub)}
        yield feed.staged_hashkey, _key(feed)
    for link in model.link_feeds:
        yield (
            link.link.table,
            {"participants": list(link.link.participant_columns), **_key(link), **_storage(model, link.link)},
        )
    for satellite in model.satellites:
        yield satellite.table, _satellite(satellite) | _storage(model, satellite)


def _storage(model: SourceModel, entity: Hub | Link | Satellite) -> Facts:
    named = model.settings.named(entity.table)
    columns = {f"stored name of {name}": named.stored_name(name) for name in nameable_columns(entity)} if named else {}
    return {"place": str(names.stored_table(model, entity)), **columns}


def _key(feed: HubFeed | LinkFeed) -> Facts:
    feeds = feed.participants if isinstance(feed, LinkFeed) else (feed,)
    return {
        "key columns": _names(feed.key_columns),
        "key treatment": [one.treatment for one in feeds],
        "array": [f"{a.kind} {a.separator!r} {', '.join(_names(a.columns))}" for one in feeds if (a := one.array)],
        "collision code": [one.collision_code for one in feeds],
        "tenant": [one.tenant for one in feeds],
    }


def _satellite(satellite: Satellite) -> Facts:
    return {
        "type": satellite.type,
        "variant": satellite.variant,
        "parent": satellite.feed.parent.table,
        "sequence": _names(satellite.sequence),
        "child key": _names(satellite.child_key),
        "driver keys": [driver.link_column for driver in satellite.drivers],
        **_key(satellite.feed),
    }


def _names(columns: tuple[Column, ...]) -> list[str]:
    return [column.name for column in columns]


def _shown(value: object) -> str:
    return f"[{', '.join(value)}]" if isinstance(value, list) else str(value)
