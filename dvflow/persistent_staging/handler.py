"""Loads persistent staging, in the same transaction as any other loader."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from dvflow.errors import BadValueError, DvflowError, UsageError
from dvflow.handler import CheckQuery, Grant, SqlContext
from dvflow.loading.transaction import Claim, ConsumerHandler
from dvflow.model import names
from dvflow.persistent_staging.projection import Projection
from dvflow.persistent_staging.tables import WORK_TABLES, family_of, family_tables, work_columns
from dvflow.plan.units import PersistentStagingUnit
from dvflow.session import Session, UnitResult
from dvflow.sqlgen.stamp import Stamp
from dvflow.sqlgen.tables import Table

_STATEMENT_END = re.compile(r"^;$", re.MULTILINE)


class PersistentStagingHandler(ConsumerHandler[PersistentStagingUnit]):
    def run(self, session: Session, result: UnitResult) -> None:
        try:
            super().run(session, result)
        except BadValueError:
            if not family_of(self.unit.model).filter:
                raise
            # The engine's own message quotes the value, which may be personal.
            raise DvflowError(
                f"The 'filter' of {self.unit.relation} cannot be computed for a landed row",
                "Guard its casts and divisions with CASE. The deliveries then load.",
            ) from None

    def prepare(self, session: Session) -> None:
        for name in WORK_TABLES:
            session.engine.create_temporary(name, work_columns(self.unit.model))

    def steps(self, session: Session, claim: Claim, stamp: Stamp) -> Iterator[list[str]]:
        # After an edit the unit starts again from the first delivery, over the rows that it has stored.
        starts_again = claim.is_first_of_unit and not claim.is_first_of_target
        projection = Projection(
            session.dialect,
            self.unit.model,
            vault_name=session.vault.name,
            load_timestamp=stamp.load_timestamp,
            audit_id=stamp.run_id,
            unit_id=self.unit.id,
            is_late=claim.in_order is None or starts_again,
            mapped=session.deployed[self.unit.source].definition.mapped,
            id_range=claim.id_range,
        )
        parts = _STATEMENT_END.split(projection.render("family/load.sql"))
        statements = [part.strip() for part in parts if part.strip()]
        if not statements:
            raise UsageError("The override of family/load.sql has no statement", "Remove it, or extend dvflow's own.")
        yield statements

    def tables(self, context: SqlContext) -> Iterable[Table]:
        return family_tables(self.unit.model)

    def checks_now(self, session: Session, context: SqlContext) -> Iterator[CheckQuery]:
        unit, model = self.unit, self.unit.model
        # Rows that a high-water mark or an overridden template left out would look like lost rows.
        if family_of(model).high_water_mark or model.settings.templates:
            return
        if session.ledger.loads.unconsumed(unit.source, [unit.id]):  # a pending settlement would look like a loss
            return
        audit = Projection(context.dialect, model, unit_id=unit.id, is_late=True, is_audit=True, mapped=context.mapped)
        yield CheckQuery(
            "missing_rows", unit.relation, "delivered changes that it lacks", audit.render("family/audit.sql")
        )

    def loader_grants(self, context: SqlContext) -> Iterator[Grant]:
        yield Grant("SELECT, INSERT, DELETE", "TABLE", names.load_staging(self.unit.model))
        yield Grant("SELECT, INSERT", "TABLE", self.unit.relation)
        yield from self.lock_grants(context)
