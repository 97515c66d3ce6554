"""Projects a source's staging family onto a template: the template's header says which layer plays which part."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from dvflow.errors import UsageError
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP, Column
from dvflow.model.relation import Relation
from dvflow.model.vault import SourceModel
from dvflow.persistent_staging.context import Behavior, Extraction, Field, Filter, Layer, Load, Refs
from dvflow.persistent_staging.tables import WORK_TABLES, family_of, family_tables
from dvflow.sqlgen import templates
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.recipe import Recipe, family_key_text
from dvflow.sqlgen.tables import landed_type
from dvflow.version import __version__

ROOTS = ("this", "source", "target", "refs", "extraction", "behavior", "dv")
_DECLARATION = re.compile(r"\{#\s*roles:(.*?)#\}", re.DOTALL)


@dataclass(frozen=True)
class Projection:
    """`load_timestamp` and `audit_id` are SQL. `is_late` says that a unit's deliveries may not follow all that it has loaded."""

    dialect: Dialect
    model: SourceModel
    vault_name: str = ""
    load_timestamp: str = ""
    audit_id: str = ""
    unit_id: str | None = None
    is_late: bool = False
    is_audit: bool = False

    def render(self, template: str) -> str:
        return templates.render_file(template, self.model.settings, self.context(template))

    def context(self, template: str) -> dict[str, Any]:
        declared = roles_of(template, self.model)
        binds = declared.get("catalogs") == "bound"
        layers = {name: self._layer(name, binds) for name in ("source", "landing", "staging", "persistent_staging")}
        chosen = {}
        for part in ("this", "source", "target"):
            if part in declared and layers.get(declared[part]) is None:
                raise UsageError(
                    f"The template {template} needs a {declared[part]} layer, and source '{self.model.source.name}' has none",
                    "Only a 'table' source has a source layer. The layers are source, landing, staging and persistent_staging.",
                )
            chosen[part] = layers[declared[part]] if part in declared else None
        landing, staging, persistent = (layers[name] for name in ("landing", "staging", "persistent_staging"))
        assert landing and staging and persistent and chosen["this"] and chosen["source"]
        family = family_of(self.model)
        work = WORK_TABLES if declared.get("work") == "views" else map(self.dialect.temporary, WORK_TABLES)
        context = {
            **{part: layer for part, layer in chosen.items() if layer},
            "refs": Refs(landing.ref, staging.ref, persistent.ref, *work),
            "extraction": self._extraction(landing, persistent),
            "behavior": Behavior(self.model.source.delivery, family.staging_mode, family.detect_deletes),
            "dv": self._helpers(),
            # Outside the contract: supplied, with a warning to whoever reads them.
            "sources": [chosen["source"]],
            "platform": self.dialect.name,
        }
        return context | self._notebook_roots(template, chosen["this"])

    def _notebook_roots(self, template: str, this: Layer) -> dict[str, Any]:
        roots = {
            "workflow": SimpleNamespace(name=self.vault_name, kind="transform"),
            "step": SimpleNamespace(name=f"load_{this.name}", layer=this.layer, step_type="notebook"),
            "methodology": SimpleNamespace(audit_columns=this.system_columns),
            "connection": this.parts,
            "project": SimpleNamespace(name=self.vault_name),
            "generation": SimpleNamespace(generated_by=f"dvflow {__version__}", template_path=template),
            "pipeline": SimpleNamespace(load_type=self.model.source.delivery),
        }
        return {
            name: roots[name] for name in roles_of(template, self.model).get("roots", "").split(",") if name in roots
        }

    def _layer(self, name: str, binds: bool) -> Layer | None:
        model, family = self.model, family_of(self.model)
        own_landing = names.landing(model) if self.unit_id else model.source.table or names.landing(model)
        relation = {
            "source": model.source.table,
            "landing": own_landing,
            "staging": names.load_staging(model),
            "persistent_staging": names.persistent_staging(model),
        }[name]
        if relation is None:
            return None
        data = [self._field(Column(column.name, landed_type(column))) for column in model.source.columns]
        keys = [self._field(column) for column in family.key]
        parts = SimpleNamespace(catalog=relation.schema.database or "", schema=relation.schema.name, name=relation.name)
        fqn = ".".join(filter(None, vars(parts).values()))
        layer = Layer(
            name,
            relation.name,
            fqn,
            self._ref(name, relation, binds),
            parts,
            data,
            keys,
            [one for one in data if one not in keys],
            custom=dict(family.custom),
        )
        if name in ("source", "landing"):
            return layer
        columns = {column.name: self._field(column) for column in family_tables(model)[0].columns}
        roles = {role: columns[column] for role, column in family.system_columns}
        groups = [
            SimpleNamespace(name=one.name, kind=one.kind, column_names=[c.name for part in one.parts for c in part])
            for one in family.key_groups
        ]
        select = self._select()
        load = Load([columns[name] for name in select], list(select.values()), [roles["hash_key"]])
        return replace(layer, columns=list(columns.values()), roles=roles, key_groups=groups, load=load)

    def _ref(self, layer: str, relation: Relation, binds: bool) -> str:
        if not binds:
            return self.dialect.relation(relation)
        rest = self.dialect.literal(f"`.{self.dialect.quote(relation.schema.name)}.{self.dialect.quote(relation.name)}")
        return f"IDENTIFIER('`' || :catalog_{'landing' if layer == 'source' else layer} || {rest})"

    def _field(self, column: Column) -> Field:
        return Field(column.name, self.dialect.quote(column.name), self.dialect.type(column.type))

    def _select(self) -> dict[str, str]:
        """The work table's columns, from the extracted rows."""
        dialect, family = self.dialect, family_of(self.model)
        recipe, roles = Recipe(dialect, replace(self.model.settings.hash, recipe="dvflow")), dict(family.system_columns)
        attributes = [
            column
            for column in self.model.source.columns
            if column not in family.key and column != self.model.source.applied_column
        ]
        return {
            roles["hash_key"]: recipe.digest(family_key_text(recipe, family, [family.key])),
            roles["hash_diff"]: recipe.hashdiff(recipe.operands(attributes)),
            roles["applied_timestamp"]: "dv_applied_timestamp",
            roles["is_deleted"]: dialect.truth(False),
            **{group.name: recipe.digest(family_key_text(recipe, family, group.parts)) for group in family.key_groups},
            **{column.name: dialect.quote(column.name) for column in self.model.source.columns},
        }

    def _extraction(self, landing: Layer, persistent: Layer) -> Extraction:
        dialect, model, family = self.dialect, self.model, family_of(self.model)
        conditions = [f"({family.filter}\n)"] if family.filter else []
        # A late, corrected or resubmitted row is below the mark for a good reason.
        if family.high_water_mark and not self.is_late:
            column = dialect.quote(family.high_water_mark.name)
            mark = _high_water_mark(column, persistent)
            conditions.append(f"({mark} IS NULL OR {column} IS NULL OR {column} >= {mark})")  # the first run has none
        key = Recipe(dialect, model.settings.hash).digest(
            family_key_text(Recipe(dialect, model.settings.hash), family, [family.key])
        )
        context = {
            "flow": model,
            "family": family,
            "landing": landing,
            "unit_id": self.unit_id,
            "is_audit": self.is_audit,
            "key": key,
            "landed_type": landed_type,
        }
        queries = (
            templates.render("family/extraction", dialect, model.settings, part=part, **context)
            for part in ("rows", "snapshots", "untold")
        )
        rows, snapshots, untold = queries
        may_supersede = self.is_late or bool(self.unit_id and model.source.order_by)
        return Extraction(
            rows,
            snapshots,
            untold,
            Filter(" AND ".join(conditions), not conditions),
            dialect.literal(model.source.record_source),
            corrects=(self.is_late and model.source.is_full) or (may_supersede and bool(family.filter)),
        )

    def _helpers(self) -> SimpleNamespace:
        dialect = self.dialect
        return SimpleNamespace(
            quote=dialect.quote,
            literal=dialect.literal,
            clock=dialect.clock,
            true=dialect.truth(True),
            zero_hash=Recipe(dialect, self.model.settings.hash).zero,
            load_timestamp=self.load_timestamp or dialect.clock,
            audit_id=self.audit_id or "'N/A'",
            log=dialect.relation(names.load_staging(self.model).sibling("load_log")),
            procedure=lambda name: dialect.relation(names.load_staging(self.model).sibling(name)),
            text_type=dialect.type(TEXT),
            timestamp_type=dialect.type(TIMESTAMP),
        )


def _high_water_mark(column: str, persistent: Layer) -> str:
    """Of the rows in force, so that correcting a mistyped value lowers it again."""
    key, applied, loaded = (
        persistent.roles[role].quoted for role in ("hash_key", "applied_timestamp", "load_timestamp")
    )
    rank = f"ROW_NUMBER() OVER (PARTITION BY {key}, {applied} ORDER BY {loaded} DESC)"
    return f"(SELECT MAX({column}) FROM (SELECT {column}, {rank} AS dv_copy FROM {persistent.ref}) marks WHERE dv_copy = 1)"


def roles_of(template: str, model: SourceModel) -> dict[str, str]:
    """An override that declares none has those of the template that it replaces."""
    for text in templates.sources(template, model.settings):
        if found := _DECLARATION.search(text):
            declared = dict(pair.partition("=")[::2] for pair in found[1].split())
            if {"this", "source"} <= set(declared):
                return declared
    raise UsageError(
        f"The template {template} does not say which layers it loads",
        "Start it like {# roles: this=staging source=landing #}.",
    )


def undeclared_roots(template: str, model: SourceModel) -> list[str]:
    allowed = {*ROOTS, *roles_of(template, model).get("roots", "").split(",")}
    return sorted(templates.variables(template, model.settings) - allowed)
