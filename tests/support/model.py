"""What the vault must answer, in plain Python. It shares no code with dvflow.

A source's rows have a key `k`, a partner `j`, a time `t`, an attribute `a`, a member `m` and a version `v`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    k: str | None
    j: str
    t: int
    a: str | None
    m: str
    v: int = 0
    ok: bool = True


@dataclass
class Delivery:
    accepted: list = field(default_factory=list)
    trapped: list = field(default_factory=list)
    times: set = field(default_factory=set)
    is_retracted: bool = False

    def take(self, rows):
        sound = [row for row in rows if row.ok and row.k is not None]
        told = self.accepted + sound
        agreed = [r for r in sound if all(o.a == r.a for o in told if (o.k, o.t, o.v) == (r.k, r.t, r.v))]
        self.accepted += agreed
        self.trapped += [row for row in rows if row not in agreed]
        self.times |= {row.t for row in rows}


@dataclass
class Model:
    """`pooled` says that rows of one time belong together, whichever deliveries brought them."""

    is_full: bool
    pooled: bool = False
    deliveries: list = field(default_factory=list)

    def deliver(self, rows):
        self.deliveries.append(Delivery())
        self.deliveries[-1].take(rows)

    def claims(self, t):
        """(accepted, trapped) for each delivery that counts at `t`, in rising rank."""
        claims = [
            ([row for row in one.accepted if row.t == t], [row for row in one.trapped if row.t == t])
            for one in self.deliveries
            if t in one.times and not one.is_retracted
        ]
        return claims[-1:] if self.is_full and not self.pooled else claims

    def merged_claims(self, t):
        claims = self.claims(t)
        if self.pooled and claims:
            return [([row for rows, _ in claims for row in rows], [row for _, rows in claims for row in rows])]
        return claims

    def attribute(self, until, key):
        state = {}
        for t in range(1, until + 1):
            for row in sorted((row for rows, _ in self.claims(t) for row in rows), key=lambda row: row.v):
                state[key(row)] = row.a
        return state

    def sets(self, until, member, *, absent_is_empty):
        state = {}
        for t in range(1, until + 1):
            best = {}
            for accepted, trapped in self.merged_claims(t):
                for k in {row.k for row in accepted} - {row.k for row in trapped}:
                    top = max(row.v for row in accepted if row.k == k)
                    if top >= best.get(k, top):
                        best[k] = top
                        state[k] = {member(row) for row in accepted if (row.k, row.v) == (k, top)}
                if absent_is_empty and self.is_full:
                    for k in self._absent(state, accepted, trapped, lambda row: row.k):
                        del state[k]
        return state

    def relationships(self, until):
        """The open ones, each with the start of its unbroken spell."""
        since = {}
        for t in range(1, until + 1):
            now = self.sets(t, lambda row: row.j, absent_is_empty=False)
            since = {(k, j): since.get((k, j), t) for k, partners in now.items() for j in partners}
        return since

    def status(self, until, key):
        state = {}
        for t in range(1, until + 1):
            for accepted, trapped in self.merged_claims(t):
                state |= dict.fromkeys(self._absent(state, accepted, trapped, key), "D")
                state |= dict.fromkeys(map(key, accepted), "I")
        return state

    def last_seen(self, until):
        return {row.k: t for t in range(1, until + 1) for rows, _ in self.claims(t) for row in rows}

    @staticmethod
    def _absent(keys, accepted, trapped, key):
        if any(row.k is None for row in trapped):
            return set()
        return set(keys) - set(map(key, accepted + trapped))
