"""What the vault must answer, in plain Python. It shares no code with dvflow.

The model keeps every delivery, and works each answer out afresh from those that still count. So its answers cannot
depend on how the deliveries were loaded. Times are days of one month, from 1.
"""

import hashlib
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple


class Row(NamedTuple):
    """A source row, which says that a customer of some tier used a card at a store."""

    customer: str | None
    store: str
    day: int
    tier: str | None
    card: str
    version: int = 0
    is_valid: bool = True
    serial: int = 0

    @property
    def is_usable(self):
        return self.is_valid and self.customer is not None

    def is_contradicted(self, rivals):
        return any(self.contradicts(rival) for rival in rivals)

    def contradicts(self, other):
        is_rival = (self.customer, self.day, self.version) == (other.customer, other.day, other.version)
        return is_rival and self.tier != other.tier


CUSTOMER = attrgetter("customer")
STORE = attrgetter("store")
CUSTOMER_AND_CARD = attrgetter("customer", "card")
CUSTOMER_AND_STORE = attrgetter("customer", "store")
CARD_AND_STORE = attrgetter("card", "store")


@dataclass
class Delivery:
    """`trapped` are the open rejects. `disputed` are all rows that were ever trapped for a conflict, settled or not."""

    accepted: list = field(default_factory=list)
    trapped: list = field(default_factory=list)
    disputed: list = field(default_factory=list)
    days: set = field(default_factory=set)
    is_retracted: bool = False

    def take(self, rows, rivals):
        """Accept or trap each row, whether it is new or resubmitted."""
        rivals = rivals + [row for row in rows if row.is_usable]
        for row in rows:
            if not row.is_usable:
                self.trapped.append(row)
            elif row.is_contradicted(rivals):
                self.dispute(row)
            else:
                self.accepted.append(row)
            self.days.add(row.day)

    def dispute(self, row):
        self.trapped.append(row)
        self.disputed.append(row)


@dataclass
class Claim:
    """Rows of one day that are judged together."""

    accepted: list
    trapped: list

    def missing(self, keys, key_of):
        """Return the keys that this snapshot lacks. A trapped row without a customer could be any of them."""
        if any(row.customer is None for row in self.trapped):
            return set()
        return set(keys) - {key_of(row) for row in self.accepted + self.trapped}


@dataclass
class Model:
    """One source's deliveries, and the answers that follow from them.

    `is_full` says that deliveries are snapshots. `is_pooled` says that rows of one day belong together, whichever
    deliveries brought them. A method that takes `day` tells what was delivered for that day alone, and one that takes
    `until` tells the state at that day.
    """

    is_full: bool
    is_pooled: bool
    deliveries: list = field(default_factory=list)

    def deliver(self, rows):
        """In a pool, a new row and the earlier rows that it contradicts are all trapped."""
        delivery = Delivery()
        delivery.take(rows, self.pooled_rows())
        usable = [row for row in rows if row.is_usable]
        for earlier in self.pool():
            for row in list(earlier.accepted):
                if row.is_contradicted(usable):
                    earlier.accepted.remove(row)
                    earlier.dispute(row)
        self.deliveries.append(delivery)

    def resubmit(self, rows_by_position):
        """A corrected row must agree with the accepted rows, and with the rows that are corrected together with it."""
        corrected = [row for rows in rows_by_position.values() for row in rows]
        pooled_rivals = corrected + [row for delivery in self.pool() for row in delivery.accepted]
        for position, rows in rows_by_position.items():
            delivery = self.deliveries[position]
            delivery.take(rows, pooled_rivals if self.is_pooled else delivery.accepted)

    def retract(self, position):
        """In a pool, the rows that only this delivery contradicted are accepted again."""
        retracted = self.deliveries[position]
        if retracted.is_retracted:
            return
        retracted.is_retracted = True
        rivals = self.pooled_rows()
        for delivery in self.pool():
            for row in list(delivery.trapped):
                if row.is_usable and not row.is_contradicted(rivals):
                    delivery.trapped.remove(row)
                    delivery.accepted.append(row)

    def pool(self):
        """Return the deliveries whose rows are judged together."""
        return [delivery for delivery in self.deliveries if self.is_pooled and not delivery.is_retracted]

    def pooled_rows(self):
        """A settled row still counts. Had one run read all the rows, it would have trapped them all at once."""
        return [row for delivery in self.pool() for row in delivery.accepted + delivery.disputed]

    def trapped_rows(self):
        return [row for delivery in self.deliveries if not delivery.is_retracted for row in delivery.trapped]

    def claims(self, day):
        """Return the claims that count on that day. A later one corrects an earlier one."""
        claims = []
        for delivery in self.deliveries:
            if day in delivery.days and not delivery.is_retracted:
                accepted = [row for row in delivery.accepted if row.day == day]
                trapped = [row for row in delivery.trapped if row.day == day]
                if self.is_pooled and claims:
                    claims[0].accepted += accepted
                    claims[0].trapped += trapped
                else:
                    claims.append(Claim(accepted, trapped))
        # The latest snapshot of a day is the whole of it.
        return claims[-1:] if self.is_full else claims

    def delivered_tiers(self, day, key_of):
        """Return each key's tier. The highest version wins, and then the latest claim."""
        rows = [row for claim in self.claims(day) for row in claim.accepted]
        return {key_of(row): row.tier for row in sorted(rows, key=attrgetter("version"))}

    def delivered_sets(self, day, member_of):
        """Return each customer's set. A claim tells nothing of a customer that has a trapped row in it."""
        sets = {}
        winning_versions = {}
        for claim in self.claims(day):
            for customer in set(map(CUSTOMER, claim.accepted)) - set(map(CUSTOMER, claim.trapped)):
                rows = [row for row in claim.accepted if row.customer == customer]
                version = max(row.version for row in rows)
                if version >= winning_versions.get(customer, version):
                    winning_versions[customer] = version
                    sets[customer] = {member_of(row) for row in rows if row.version == version}
        return sets

    def tiers(self, until, key_of):
        tiers = {}
        for day in range(1, until + 1):
            tiers |= self.delivered_tiers(day, key_of)
        return tiers

    def members(self, until):
        """Return each customer's multi-active set of (card, store). Absence from a snapshot ends it."""
        sets = {}
        for day in range(1, until + 1):
            sets |= self.delivered_sets(day, CARD_AND_STORE)
            if self.is_full:
                for claim in self.claims(day):
                    for customer in claim.missing(sets, CUSTOMER):
                        del sets[customer]
        return sets

    def relationships(self, until):
        """Return each open (customer, store), with the first day of its unbroken spell."""
        stores_by_customer = {}
        starts = {}
        for day in range(1, until + 1):
            stores_by_customer |= self.delivered_sets(day, STORE)
            open_pairs = [(customer, store) for customer, stores in stores_by_customer.items() for store in stores]
            starts = {pair: starts.get(pair, day) for pair in open_pairs}
        return starts

    def statuses(self, until, key_of):
        statuses = {}
        for day in range(1, until + 1):
            for claim in self.claims(day):
                statuses |= dict.fromkeys(claim.missing(statuses, key_of), "D")
                statuses |= dict.fromkeys(map(key_of, claim.accepted), "I")
        return statuses

    def customers_seen(self, until):
        return set(self.tiers(until, CUSTOMER))

    def delivered_hashdiffs(self, day):
        """Return what extended tracking records, changed or not, by (customer, tracked table, child key).

        It tracks standard, dependent-child and multi-active satellites, and no other type. It records what was
        delivered, so a customer's absence from a snapshot leaves no trace in it.
        """
        hashdiffs = {}
        for customer, tier in self.delivered_tiers(day, CUSTOMER).items():
            hashdiffs[customer, "sat_standard", None] = hashdiff(tier)
        for (customer, card), tier in self.delivered_tiers(day, CUSTOMER_AND_CARD).items():
            hashdiffs[customer, "sat_child", card] = hashdiff(card, tier)
        for customer, members in self.delivered_sets(day, CARD_AND_STORE).items():
            for table in ("sat_members", "sat_all_members"):
                hashdiffs[customer, table, None] = set_hashdiff(members)
        return hashdiffs

    def tracked_hashdiffs(self, until):
        hashdiffs = {}
        for day in range(1, until + 1):
            hashdiffs |= self.delivered_hashdiffs(day)
        return hashdiffs


def hashdiff(*values):
    return hashlib.sha1(hashdiff_input(values)).hexdigest()


def set_hashdiff(members):
    inputs = sorted({hashdiff_input(member) for member in members})
    return hashlib.sha1(b"".join(member + b"|;" for member in inputs)).hexdigest()


def hashdiff_input(values):
    """Join text values by the default recipe: trimmed and escaped, NULL as empty, and no trailing separator."""
    texts = [(value or "").strip(" ").replace("|", "|_") for value in values]
    return "||".join(texts).rstrip("|").encode()
