"""Renders a family's template for one source, with each layer in the part that the template's header gives it."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from dvflow.errors import UsageError
from dvflow.model import names
from dvflow.model.columns import TEXT, TIMESTAMP
from dvflow.model.vault import SourceModel
from dvflow.persistent_staging.context import Behavior, Extraction, Filter, Layer, Refs
from dvflow.persistent_staging.header import read_header, requested_roots
from dvflow.persistent_staging.layers import LayerBuilder, family_recipe
from dvflow.persistent_staging.tables import WORK_TABLES, family_of
from dvflow.sqlgen import templates
from dvflow.sqlgen.delivery_range import DeliveryRange
from dvflow.sqlgen.dialect import Dialect
from dvflow.sqlgen.mapped import Mapped
from dvflow.sqlgen.recipe import Recipe, family_key_text
from dvflow.sqlgen.tables import landed_type
from dvflow.version import __version__

# The variables that every template may read.
ROOTS = ("this", "source", "target", "refs", "extraction", "behavior", "dv")


@dataclass(frozen=True)
class Projection:
    """Builds the context of a family's templates, for a unit's load or for a platform's script.

    Attributes:
        load_timestamp: The SQL of the load's timestamp. `audit_id` is SQL too.
        unit_id: The unit that loads, or None for a script.
        is_late: Whether the unit's deliveries may precede some that it has already loaded.
        is_audit: Whether the rows are read to check the table, and not to load it.
        id_range: The deliveries that the unit's load needs.
    """

    dialect: Dialect
    model: SourceModel
    vault_name: str = ""
    load_timestamp: str = ""
    audit_id: str = ""
    unit_id: str | None = None
    is_late: bool = False
    is_audit: bool = False
    mapped: Mapped = field(default_factory=Mapped)
    id_range: DeliveryRange | None = None

    def render(self, template: str) -> str:
        return templates.render_file(template, self.model.settings, self.context(template))

    def context(self, template: str) -> dict[str, Any]:
        header = read_header(template, self.model)
        builder = LayerBuilder(self.dialect, self.model, header.get("catalogs") == "bound", self.mapped)
        layers = builder.layers(is_unit=bool(self.unit_id))
        layers_by_part: dict[str, Layer] = {}
        for part in ("this", "source", "target"):
            if part not in header:
                continue
            if header[part] not in layers:
                raise UsageError(
                    f"The template {template} needs a {header[part]} layer,"
                    f" and source '{self.model.source.name}' has none",
                    "Only a 'table' source has a source layer."
                    " The layers are source, landing, staging and persistent_staging.",
                )
            layers_by_part[part] = layers[header[part]]
        landing, staging, persistent = layers["landing"], layers["staging"], layers["persistent_staging"]
        family = family_of(self.model)
        work_tables = WORK_TABLES if header.get("work") == "views" else map(self.dialect.temporary, WORK_TABLES)
        notebook_roots = self._notebook_roots(template, layers_by_part["this"])
        return {
            **layers_by_part,
            "refs": Refs(landing.ref, staging.ref, persistent.ref, *work_tables),
            "extraction": self._extraction(landing, persistent),
            "behavior": Behavior(self.model.source.delivery, family.staging_mode, family.detect_deletes),
            "dv": self._helpers(),
            # These two are not among the ROOTS, so a template that reads them works but gets a warning.
            "sources": [layers_by_part["source"]],
            "platform": self.dialect.name,
            **{name: notebook_roots[name] for name in requested_roots(header) if name in notebook_roots},
        }

    def _notebook_roots(self, template: str, this: Layer) -> dict[str, Any]:
        """Returns the variables that a template is given only if its header asks for them."""
        return {
            "workflow": SimpleNamespace(name=self.vault_name, kind="transform"),
            "step": SimpleNamespace(name=f"load_{this.name}", layer=this.layer, step_type="notebook"),
            "methodology": SimpleNamespace(audit_columns=this.system_columns),
            "connection": this.parts,
            "project": SimpleNamespace(name=self.vault_name),
            "generation": SimpleNamespace(generated_by=f"dvflow {__version__}", template_path=template),
            "pipeline": SimpleNamespace(load_type=self.model.source.delivery),
        }

    def _extraction(self, landing: Layer, persistent: Layer) -> Extraction:
        dialect, model = self.dialect, self.model
        family = family_of(model)
        recipe = family_recipe(dialect, model)
        context = {
            "flow": model,
            "family": family,
            "landing": landing,
            "persistent": persistent,
            "unit_id": self.unit_id,
            "is_audit": self.is_audit,
            "id_range": self.id_range,
            "key": recipe.digest(family_key_text(recipe, family, [family.key])),
            "landed_type": landed_type,
        }

        def query(part: str) -> str:
            return templates.render("family/extraction", dialect, model.settings, part=part, **context)

        may_filter_a_later_rank = bool(self.unit_id and model.source.order_by and family.filter)
        return Extraction(
            rows=query("rows"),
            snapshots=query("snapshots"),
            untold=query("untold"),
            filter=self._filter(persistent),
            record_source=dialect.literal(model.source.record_source),
            corrects=self.is_late or may_filter_a_later_rank,
            retold=query("retold"),
        )

    def _filter(self, persistent: Layer) -> Filter:
        family = family_of(self.model)
        conditions = []
        if family.filter:
            conditions.append(f"({family.filter}\n)")  # the line break ends a comment in the filter
        # A late, corrected or resubmitted row is below the mark for a good reason.
        if family.high_water_mark and not self.is_late:
            column = self.dialect.quote(family.high_water_mark.name)
            mark = _high_water_mark(column, persistent)
            conditions.append(f"({mark} IS NULL OR {column} IS NULL OR {column} >= {mark})")  # the first run has none
        return Filter(" AND ".join(conditions), is_empty=not conditions)

    def _helpers(self) -> SimpleNamespace:
        """Returns what the templates know as `dv`."""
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
    """Returns the column's greatest value among the rows in force, so that correcting a mistyped value lowers it."""
    key = persistent.roles["hash_key"].quoted
    applied = persistent.roles["applied_timestamp"].quoted
    loaded = persistent.roles["load_timestamp"].quoted
    rank = f"ROW_NUMBER() OVER (PARTITION BY {key}, {applied} ORDER BY {loaded} DESC)"
    ranked = f"SELECT {column}, {rank} AS dv_copy FROM {persistent.ref}"
    return f"(SELECT MAX({column}) FROM ({ranked}) marks WHERE dv_copy = 1)"


def undeclared_roots(template: str, model: SourceModel) -> list[str]:
    """Returns the variables that a template reads, but that are neither among `ROOTS` nor requested by its header."""
    allowed = {*ROOTS, *requested_roots(read_header(template, model))}
    return sorted(templates.variables(template, model.settings) - allowed)
