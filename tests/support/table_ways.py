"""The ways in which a table's history reaches a vault. A way chooses from its seed all that must not matter."""

import random
from bisect import bisect_right
from datetime import UTC, datetime

from tests.support.lab import day
from tests.support.rejects import export, resubmit
from tests.support.table_history import DAY_COUNT, KEYS, Line
from tests.support.table_vault import COLUMNS, SATELLITES, manifest

MARKER = "(same)"
DATED = "applied_timestamp: {column: applied_at}"


def record(row, op, applied_at, lsn=None, old_key=(None, None)):
    return dict(zip(COLUMNS, (*row, op, applied_at, lsn, *old_key), strict=True))


class Way:
    """Describes each step in `steps` before it takes it. `states` are those that the vault must end up with."""

    is_snapshots = False

    def __init__(self, lab, history, seed, features=()):
        self.lab = lab
        self.history = history
        self.chance = random.Random(seed)
        self.features = features
        self.states = history.states
        self.steps = []
        self.columns = dict(COLUMNS)
        self.satellites = list(SATELLITES)
        self.spoiled = {}

    def play(self):
        if "files" not in self.features:
            columns = ", ".join(f"{name} {column_type}" for name, column_type in COLUMNS.items())
            self.lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.lines ({columns})")
        if "late satellites" in self.features:
            self.satellites = ["tier", *self.chance.sample(self.satellites[2:], 3)]
        if "replay" in self.features:
            self.satellites = [name for name in self.satellites if "note" not in SATELLITES[name][1]]
            del self.columns["note"]
        self.write_manifest()
        self.deliver_all()
        self.resubmit_spoiled()
        self.run()

    def write_manifest(self):
        columns = self.columns
        if "markers" in self.features and "note" in columns:
            columns = columns | {"note": f"{{type: text, unchanged_marker: {MARKER}}}"}
        text = manifest(self.settings(), columns, self.satellites)
        self.lab.manifest(text + "retention: {landing: 2d}\n" if "retention" in self.features else text)

    def complete_manifest(self):
        if len(self.satellites) == len(SATELLITES):
            return
        self.steps.append("Add the other satellites.")
        self.columns, self.satellites = dict(COLUMNS), list(SATELLITES)
        self.write_manifest()
        if "replay" in self.features:
            self.steps.append("Replay.")
            self.lab.cli("backfill", "--replay", "--from", day(1), "--to", "2100-01-01")

    def day_of(self, time):
        return time

    def send(self, records):
        name = f"lines/{len(self.steps):04}.csv"
        self.steps += [f"Send {name}:", *(f"  {','.join(str(v or '') for v in row.values())}" for row in records)]
        if "files" in self.features:
            self.lab.write_csv(name, [COLUMNS, *(row.values() for row in records)])
        elif records:
            with self.lab.connection() as engine:
                values = [f"({', '.join(map(engine.dialect.literal, row.values()))})" for row in records]
            self.lab.sql(f"INSERT INTO raw.lines VALUES {', '.join(values)}")

    def run(self, select=None):
        self.steps.append(f"Run {select or 'everything'}.")
        self.lab.run(select=select)

    def run_somehow(self):
        draw = self.chance.random()
        if "one load" in self.features:
            self.run("kind:landing")
        elif draw < 0.5 or "retention" in self.features:  # it removes only what every unit has loaded
            self.run()
        elif draw < 0.7:
            units = [unit.id for unit in self.lab.project.units]
            self.run(self.chance.sample(units, len(units) // 2))
        elif draw < 0.9:
            start = self.chance.randint(1, DAY_COUNT)
            self.steps.append(f"Backfill days {start} and {start + 1}.")
            self.lab.cli("backfill", "--from", day(start), "--to", day(start + 2))
        if self.chance.random() < 0.3:
            self.resubmit_spoiled()

    def sometimes_spoiled(self, row, faults):
        """A spoiled row is trapped. Its `lsn` leads back to the values that it should have had."""
        if "rejects" not in self.features or self.chance.random() > 0.1:
            return row
        self.spoiled[row["lsn"]] = row
        return row | self.chance.choice(faults)

    def resubmit_spoiled(self):
        if not self.spoiled:
            return
        self.run("kind:landing")
        corrected = []
        for reject in export(self.lab):
            if reject["error_code"] in ("E_ACCEPTED_VALUES", "E_NULL_KEY", "E_NO_TIMESTAMP"):
                right = self.spoiled[reject["lsn"]]
                corrected.append(reject | {name: right[name] for name in ("op", "line", "part", "applied_at")})
        if corrected:
            self.steps.append(f"Resubmit {', '.join(row['lsn'] for row in corrected)}.")
            resubmit(self.lab, corrected)


class Snapshots(Way):
    is_snapshots = True

    def settings(self):
        return ["files: lines/*.csv", "delivery: full", DATED]

    def deliver_all(self):
        for number, rows in self.chance.sample(list(enumerate(self.states, 1)), DAY_COUNT):
            records = [record(row, "u", day(number), f"day{number}row{row.revision}") for row in sorted(rows, key=repr)]
            self.send([self.sometimes_spoiled(row, [{"op": "?"}]) for row in records])
            if self.chance.random() < 0.4:
                self.run_somehow()


class Feed(Way):
    """Shuffled, partly duplicated and cut into five batches."""

    def settings(self):
        origin = ["files: lines/*.csv"] if "files" in self.features else ["table: raw.lines", "mode: kappa"]
        conditions = ["deleted_when: op = 'd'", "truncated_when: op = 't'", "where: op <> 'before'"]
        return [
            *origin,
            "key: [line, part]",
            "previous_key: [old_line, old_part]",
            "order_by: [lsn]",
            DATED,
            *conditions,
        ]

    def deliver_all(self):
        faults = [{"op": "?"}, {"line": None, "part": None}]
        lateness = 1.9
        if "retention" not in self.features:
            lateness = self.chance.choice([0, 3, 100])
            faults.append({"applied_at": None})
        records = [row for change in self.history.changes for row in self.records_of(change)]
        records += self.chance.sample(records, len(records) // 5)
        records.sort(key=lambda row: row["applied_at"].day + self.chance.uniform(0, lateness))
        cuts = [0, *sorted(self.chance.sample(range(1, len(records)), 4)), len(records)]
        wrong_after, complete_after = self.chance.randrange(5), self.chance.randrange(5)
        wrong_id = None
        for number in range(5):
            batch = records[cuts[number] : cuts[number + 1]]
            self.send([row if row["op"] == "before" else self.sometimes_spoiled(row, faults) for row in batch])
            if number == wrong_after and "retraction" in self.features:
                wrong_id = self.send_wrong_rows(batch if "retention" in self.features else records)
            self.run_somehow()
            if wrong_id and (number == 4 or "retention" in self.features or self.chance.random() < 0.5):
                self.steps.append(f"Retract {wrong_id}.")
                self.lab.cli("retract", "--delivery", wrong_id, "--reason", "wrong")
                wrong_id = None
            if number == complete_after:
                self.complete_manifest()

    def records_of(self, change):
        before, after, time, lsn = change.before, change.after, day(change.day), change.position * 2
        if after is None:
            key_only = Line(*before.key) if before else Line(None, None)
            row = self.chance.choice([key_only, before or key_only])
            return [record(row, "d" if before else "t", time, str(lsn))]
        if before is None:
            return [record(after, "c", time, str(lsn))]
        if before.key != after.key and self.chance.random() < 0.3:
            return [record(Line(*before.key), "d", time, str(lsn - 1)), record(after, "c", time, str(lsn))]
        if "markers" in self.features and (before.key, before.note) == (after.key, after.note):
            after = after._replace(note=MARKER)
        return [record(before, "before", time, str(lsn)), record(after, "u", time, str(lsn), before.key)]

    def send_wrong_rows(self, real_records):
        """Events that never happened, some at the very position of a real one. Returns their delivery's id."""
        self.run("kind:landing")
        newest = max(row["applied_at"] for row in real_records)
        wrong = []
        for number in range(4):
            real = self.chance.choice(real_records)
            is_rival = real["line"] and self.chance.random() < 0.5
            key = (real["line"], real["part"]) if is_rival else self.chance.choice(KEYS)
            row = self.history.random_line(key)._replace(revision=1000 + number)
            lsn = real["lsn"] if is_rival else str(self.chance.randrange(1, 99, 2))
            time = newest if "retention" in self.features else real["applied_at"]
            wrong.append(record(row, self.chance.choice("uuuuddt"), time, lsn))
        self.send(wrong)
        self.run("kind:landing")
        return self.lab.value("SELECT MIN(dv_origin_id) FROM landing.lines WHERE revision = 1000")


class Upserts(Way):
    """A replica that is brought up to date and read once for each day of the history.

    Where the time of a read counts, the history is played in real time, and `clock` has the time at which each state
    began. A row that left the table is then deleted just after the changes that bear their own time.
    """

    def settings(self):
        settings = ["table: raw.lines", "landing: upsert", "key: [line, part]"]
        settings.append("deleted_when: op = 'd'" if "soft deletes" in self.features else "delivery: full")
        settings.append("applied_timestamp: read" if "read time" in self.features else DATED)
        return [*settings, "cursor: {column: lsn}"] if "cursor" in self.features else settings

    def deliver_all(self):
        is_soft, is_dated = "soft deletes" in self.features, "read time" not in self.features
        self.clock, self.states, before = [], [], set()
        complete_after = self.chance.randint(1, DAY_COUNT)
        for number, rows in enumerate(self.history.states, 1):
            time = day(number) if is_soft and is_dated else self.tick()
            keys = {row.key for row in rows}
            gone = {row for row in before if row.key not in keys}
            if is_dated and not is_soft:
                self.states.append(rows | gone)
                self.tick()
            self.states.append(rows)
            written = [(row, "u") for row in rows - before] + [(row, "d") for row in gone if is_soft]
            records = [record(row, op, time, f"day{number}row{row.revision}") for row, op in sorted(written, key=repr)]
            for line, part in {row.key for row in rows ^ before}:
                self.lab.sql(f"DELETE FROM raw.lines WHERE line = '{line}' AND COALESCE(part, '') = '{part or ''}'")
            self.send([self.sometimes_spoiled(row, [{"op": "?"}]) for row in records])
            self.run("kind:landing")
            if self.chance.random() < 0.5:
                self.run_somehow()
            if number == complete_after:
                self.complete_manifest()
            before = rows

    def tick(self):
        self.clock.append(datetime.now(UTC).replace(tzinfo=None))
        return self.clock[-1]

    def day_of(self, time):
        is_real = self.clock and self.clock[0] <= time <= datetime.now(UTC).replace(tzinfo=None)
        return day(bisect_right(self.clock, time)) if is_real else time
