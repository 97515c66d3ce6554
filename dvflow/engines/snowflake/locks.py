"""The writer lock of an engine whose only lock is that of an UPDATE. Each statement must change exactly one row."""

from __future__ import annotations

from dataclasses import dataclass

from dvflow.model import names
from dvflow.model.relation import Relation
from dvflow.model.vault import Settings
from dvflow.sqlgen.dialect import Dialect


@dataclass(frozen=True)
class TableLock:
    """`holder` is SQL for a value that no other transaction uses."""

    dialect: Dialect
    settings: Settings
    target: Relation
    holder: str

    @property
    def _table(self) -> str:
        return self.dialect.relation(names.lock_table(self.settings, self.target))

    def take(self) -> str:
        return f"UPDATE {self._table} SET turn = turn + 1, holder = {self.holder}"

    def take_turn(self) -> str:
        """Inserts nothing if this session does not yet see what the previous holder committed."""
        turns = self.dialect.relation(self.settings.schemas.ledger.relation("turns"))
        target = self.dialect.literal(str(self.target))
        return (
            f"INSERT INTO {turns} (target, turn) SELECT {target}, turn FROM {self._table}"
            f" WHERE turn - 1 = (SELECT COALESCE(MAX(turn), 0) FROM {turns} WHERE target = {target})"
        )

    def is_held(self) -> str:
        """No row if the server has rolled the transaction back, as it does with one that idles in another's way."""
        return f"SELECT 1 FROM {self._table} WHERE holder = {self.holder}"
