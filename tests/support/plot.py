"""What a source sends, and which of it turns out to be wrong. A plot does not say when anything runs.

`telling.py` decides that, and the answers must be the same whatever it decides. As in `story.py`, a seed stands for the
same plot only while the random draws stay in this order.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count, pairwise

from tests.support.lab import day
from tests.support.model import Model, Row
from tests.support.story import DAYS, Source

PLOTTED_CASES = {
    "corrected deltas": Source(["files: visits/*"]),
    "corrected snapshots": Source(["files: visits/*", "delivery: full"]),
    "deltas in parts": Source(["files: visits/*", "parts: true"]),
    "snapshots in parts": Source(["files: visits/*", "parts: true", "delivery: full"]),
    "cut stream": Source(["table: raw.visits", "mode: kappa"]),
    "cut ordered stream": Source(["table: raw.visits", "mode: kappa", "order_by: [version]"]),
    "cut snapshots": Source(["table: raw.visits", "mode: kappa", "delivery: full"]),
    "cut ordered snapshots": Source(["table: raw.visits", "mode: kappa", "delivery: full", "order_by: [version]"]),
}


@dataclass(eq=False)
class Batch:
    """One file, or rows that are appended together.

    Attributes:
        rows: What the model reads.
        records: The same rows as they are sent, some with padding.
        name: The file's name. A later batch of the same name is written over it.
        tier_header: What the file calls the column `tier`. Any other word holds it until the manifest has that alias.
        is_copy: It has the bytes of an earlier file.
    """

    rows: list
    records: list
    name: str | None = None
    tier_header: str = "tier"
    is_copy: bool = False


@dataclass(eq=False)
class Sending:
    """The batches that the contract counts as one delivery.

    Attributes:
        first: The batch that started it.
        last: The last batch that belongs to it. A retraction may come at any point after that one.
        batches: Those whose rows it has.
    """

    first: Batch
    last: Batch
    batches: list = field(default_factory=list)


class Plot:
    """`batches` are in the order of their rank, and so are `sendings`. `wrong` are the sendings to retract."""

    def __init__(self, source, seed):
        self.source = source
        self.chance = random.Random(seed)
        self.serials = count(1)
        self.batches = []
        self.sendings = []
        self.wrong = []
        self.suffix = self.chance.choice(["csv", "jsonl"])
        self.is_dated_by_name = not source.is_table and self.chance.random() < 0.6
        # The order of the names has nothing to do with the order of arrival.
        self.letters = self.chance.sample("abcdefghijklmnopqrstuvwxyz", 26)
        if source.is_table:
            self.plan_appends()
        else:
            self.plan_files()

    def model(self):
        """Return the model of what was delivered and not retracted. It knows nothing of runs or holds."""
        model = Model(self.source.is_full, is_pooled=False)
        groups = [sending.batches for sending in self.sendings if sending not in self.wrong]
        if self.source.is_table:
            groups = [[batch for batches in groups for batch in batches]]
        for batches in groups:
            model.deliver([row for batch in batches for row in batch.rows])
        return model

    def plan_appends(self):
        """Shuffle the rows of three days, so that a cut between any two batches splits sets and conflicts."""
        rows = []
        for day_number in self.chance.sample(DAYS, 3):
            rows += self.random_rows(day_number) + self.random_rows(day_number)
        self.chance.shuffle(rows)
        edges = [0, *sorted(self.chance.sample(range(1, len(rows)), 5)), len(rows)]
        for start, end in pairwise(edges):
            self.send(self.new_batch(rows[start:end]))
        self.wrong = self.chance.sample(self.sendings, self.chance.choice([0, 1, 1, 2]))

    def plan_files(self):
        """Send five files for one day, and three more for up to two other days, in any order."""
        busy_day, *other_days = self.chance.sample(DAYS, 3)
        days = [busy_day] * 5 + self.chance.choices(other_days, k=3)
        self.chance.shuffle(days)
        send_next = self.send_part if self.source.has_parts else self.send_file
        sendings_by_day = defaultdict(list)
        for day_number in days:
            send_next(day_number, sendings_by_day[day_number])
        nameable = [sending for sending in self.sendings if self.can_be_named(sending)]
        self.wrong = [sending for sending in nameable if self.chance.random() < 0.3]

    def can_be_named(self, sending):
        """A retraction finds a delivery by a file name or a row that it was the first to have."""
        return self.has_own_name(sending.first) or not sending.first.is_copy

    def has_own_name(self, batch):
        return [other.name for other in self.batches].count(batch.name) == 1

    def send_file(self, day_number, earlier):
        """Send the day's first file, a correction, a file that takes a correction back, or the last file once more."""
        draw = self.chance.random()
        taken_back = [sending.first for sending in earlier if sending.first.rows != earlier[-1].first.rows]
        if earlier and draw < 0.25:
            earlier[-1].last = replace(earlier[-1].first, name=self.new_name(day_number), is_copy=True)
            self.batches.append(earlier[-1].last)
            return
        if taken_back and draw < 0.6:
            batch = replace(self.chance.choice(taken_back), name=self.new_name(day_number), is_copy=True)
        else:
            batch = self.new_file(day_number)
        if earlier and self.chance.random() < 0.2:
            batch.name = earlier[-1].first.name
        earlier.append(self.send(batch))

    def send_part(self, day_number, earlier):
        """Send a further part, or write one anew. That makes a new delivery of all the parts as they are now."""
        batch = self.new_file(day_number)
        if not earlier:
            earlier.append(self.send(batch))
        elif self.chance.random() < 0.35:
            batch.name = self.chance.choice(earlier[-1].batches).name
            correction = self.send(batch)
            correction.batches += [part for part in earlier[-1].batches if part.name != batch.name]
            earlier.append(correction)
        else:
            self.batches.append(batch)
            earlier[-1].batches.append(batch)
            earlier[-1].last = batch

    def send(self, batch):
        self.batches.append(batch)
        self.sendings.append(Sending(batch, batch, [batch]))
        return self.sendings[-1]

    def new_name(self, day_number):
        return f"2024-01-{day_number:02}_{self.letters.pop()}.{self.suffix}"

    def new_file(self, day_number):
        rows = self.random_rows(day_number)
        if self.source.is_full and not self.source.has_parts:
            # Full files of one day that share no key would be held.
            rows.append(Row("Z", "P", day_number, "x", "1", serial=next(self.serials)))
            rows.append(Row("Z", "Q", day_number, "x", "2", serial=next(self.serials)))
        batch = self.new_batch(rows)
        batch.name = self.new_name(day_number)
        if self.chance.random() < 0.35:
            batch.tier_header = f"level{rows[0].serial}"
        return batch

    def new_batch(self, rows):
        records = []
        for row in rows:
            padded = {column: self.padded(getattr(row, column)) for column in ("customer", "tier", "card")}
            records.append(row._replace(day=day(row.day), **padded))
        return Batch(rows, records)

    def padded(self, text):
        if text is None:
            return None
        return self.chance.choice([text, text, text, f"{text}  ", f" {text}"])

    def random_rows(self, day_number):
        """Return rows of a few customers. Two calls for one day overlap, and disagree on some customers' tiers."""
        chance = self.chance
        rows = []
        for customer in chance.sample("ABCDEF", chance.randint(2, 4)):
            tier = chance.choice(["x", "x", "x", "y", None])
            for _ in range(chance.choice([1, 2, 2])):
                version = chance.randint(0, 1) if self.source.is_ordered else 0
                is_valid = chance.random() > 0.05
                store, card = chance.choice("PPQ"), chance.choice("12")
                rows.append(Row(customer, store, day_number, tier, card, version, is_valid, next(self.serials)))
        if chance.random() < 0.07:
            rows.append(Row(None, "P", day_number, "x", "1", serial=next(self.serials)))
        return rows
