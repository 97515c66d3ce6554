"""The seeded random life of a source table, as its changes and as its state at the end of each day."""

import random
from datetime import datetime
from itertools import count
from typing import NamedTuple

DAY_COUNT = 7
KEYS = [(line, part) for line in "KLM" for part in ("1", "2", None)]
# Stated dates lie far before or after every applied timestamp, even one that is the time of a read.
STARTS = [None, datetime(2001, 1, 1), datetime(2002, 1, 1)]
ENDS = [None, None, datetime(2003, 1, 1), datetime(2190, 1, 1)]


class Line(NamedTuple):
    """A source row. `tier` belongs to the customer, so all its rows agree on it. No two versions share a `revision`."""

    line: str
    part: str | None
    customer: str | None = None
    tier: str | None = None
    store: str | None = None
    card: str | None = None
    note: str | None = None
    began: datetime | None = None
    ended: datetime | None = None
    revision: int | None = None

    @property
    def key(self):
        return self.line, self.part


class Change(NamedTuple):
    """An insert has no `before`, a deletion no `after`, and a truncation neither."""

    day: int
    position: int
    before: Line | None
    after: Line | None


class TableHistory:
    """`states` has the set of rows at the end of each day, from day 1. None is empty."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.changes = []
        self.states = []
        self._rows = {}
        self._tiers = {}
        self._numbers = count(1)
        actions = [self._insert] * 3 + [self._update] * 5 + [self._delete] * 3 + [self._rekey, self._change_tier] * 2
        for self._day in range(1, DAY_COUNT + 1):
            if self.chance.random() < 0.12:
                self._truncate()
            for action in [self._insert] * 4 if self._day == 1 else self.chance.choices(actions, k=4):
                action() if self._rows else self._insert()
            if not self._rows:
                self._insert()
            self.states.append(set(self._rows.values()))

    def random_line(self, key):
        choice = self.chance.choice
        values = {"customer": choice("ABC"), "store": choice(["P", "P", "Q", None]), "card": choice("12")}
        values |= {"note": choice(["x", "y", None]), "began": choice(STARTS), "ended": choice(ENDS)}
        return Line(*key, **values)

    def _write(self, before, after):
        number = next(self._numbers)
        if before:
            del self._rows[before.key]
        if after:
            after = after._replace(tier=self._tiers.get(after.customer), revision=number)
            self._rows[after.key] = after
        self.changes.append(Change(self._day, number, before, after))

    def _any_row(self):
        return self.chance.choice(list(self._rows.values()))

    def _free_key(self):
        return self.chance.choice([key for key in KEYS if key not in self._rows] or [None])

    def _insert(self):
        if key := self._free_key():
            self._write(None, self.random_line(key))

    def _update(self):
        row = self._any_row()
        other = self.random_line(row.key)
        columns = self.chance.sample(["customer", "store", "card", "note", "began", "ended"], 2)
        self._write(row, row._replace(**{column: getattr(other, column) for column in columns}))

    def _delete(self):
        self._write(self._any_row(), None)

    def _rekey(self):
        row = self._any_row()
        if key := self._free_key():
            self._write(row, row._replace(line=key[0], part=key[1]))

    def _change_tier(self):
        customer = self._any_row().customer
        self._tiers[customer] = self.chance.choice(["gold", "iron", None])
        for row in list(self._rows.values()):
            if row.customer == customer:
                self._write(row, row)

    def _truncate(self):
        self._rows.clear()
        self._write(None, None)
