"""What a run reports."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from dvflow.plan.units import Unit


@dataclass(frozen=True)
class Held:
    """A delivery that cannot be loaded as it stands. None of its rows have reached the vault.

    Attributes:
        source: The source's name.
        path: The delivery's file or table.
        reason: Why it is held, and what to do about it.
    """

    source: str
    path: str
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: {self.path} is held. {self.reason}"


@dataclass
class UnitResult:
    """What one unit did in a run.

    Attributes:
        id: The unit's id.
        kind: The unit's kind, such as `hub`.
        target: The unit's table, as `schema.table`.
        status: `idle` if it had nothing to do, `loaded`, `failed`, or `blocked` if a unit that it depends on failed.
        deliveries: How many deliveries it landed or loaded.
        rows_read: The rows in those deliveries.
        rows_inserted: The rows that it added to its target. For a landing unit, the accepted rows.
        rows_trapped: The rows that went to the error mart.
        rows_filtered: The rows that the source's `where` left out.
        seconds: How long it ran.
        held: The deliveries of its source that are held, from this run or an earlier one.
        new_columns: The delivered columns that the manifest does not declare.
        warnings: Messages about problems that did not make it fail.
        error: Why it failed or was blocked.
        is_transient: Whether the failure may pass if you run the unit again.
        sql: The statements that wrote its rows.
    """

    id: str
    kind: str
    target: str
    status: Literal["idle", "loaded", "failed", "blocked"] = "idle"
    deliveries: int = 0
    rows_read: int = 0
    rows_inserted: int = 0
    rows_trapped: int = 0
    seconds: float = 0.0
    held: list[Held] = field(default_factory=list)
    new_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    is_transient: bool = False
    sql: str = field(default="", repr=False)
    rows_filtered: int = 0

    @classmethod
    def of(cls, unit: Unit) -> UnitResult:
        """The result of a unit that has done nothing yet."""
        return cls(unit.id, unit.kind, unit.target)

    def warn_once(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def count(self, deliveries: int, read: int, inserted: int, trapped: int = 0) -> None:
        """Adds committed work to the totals."""
        self.status = "loaded"
        self.deliveries += deliveries
        self.rows_read += read
        self.rows_inserted += inserted
        self.rows_trapped += trapped

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "sql"}


@dataclass(frozen=True)
class RunResult:
    """What a run did. `to_dict()` gives it in the form that `dvflow run --json` prints.

    Attributes:
        run_id: The run's id, which its rows have in `dv_task_id`.
        units: A result for each selected unit, in the order of the plan.
        exit_code: 0 if everything loaded, 1 if a unit failed, or 3 if all else loaded but a delivery is held.
        failed: The results of the units that failed.
        held: The deliveries that are held.
        rows_inserted: The rows that all units inserted, including those of landing.
        rows_trapped: The rows that were rejected.
    """

    run_id: str
    units: tuple[UnitResult, ...]

    @property
    def failed(self) -> list[UnitResult]:
        return [unit for unit in self.units if unit.status == "failed"]

    @property
    def held(self) -> list[Held]:
        return [held for unit in self.units for held in unit.held]

    @property
    def rows_inserted(self) -> int:
        return sum(unit.rows_inserted for unit in self.units)

    @property
    def rows_trapped(self) -> int:
        return sum(unit.rows_trapped for unit in self.units)

    @property
    def exit_code(self) -> int:
        """0 if all loaded, 1 if a unit failed, 3 if all else loaded but a delivery is held."""
        return 1 if self.failed else 3 if self.held else 0

    def to_dict(self) -> dict[str, Any]:
        return {"run_id": self.run_id, "exit_code": self.exit_code, "units": [unit.to_dict() for unit in self.units]}
