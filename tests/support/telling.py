"""Plays a plot to a vault. A telling chooses all that must not matter: when runs, holds, moves and retractions fall."""

import json
import os
import random
from dataclasses import replace

from tests.support.lab import day
from tests.support.story import CREATE_TABLE, DAYS, HEADER, append_records, manifest_for

# A day in 2023, in seconds. The files are old enough for no run to wait for their writer.
LONG_AGO = 1_700_000_000


class Telling:
    """The orderly telling. It knows every alias from the start, runs only when it must, and retracts at the end.

    It describes each step in `steps` before it takes it. `unseen` are the batches that no run need have seen yet,
    `landed` those that must have landed, and `broken_names` the files that are held for their bytes.
    """

    def __init__(self, lab, plot, seed):
        self.lab = lab
        self.plot = plot
        self.chance = random.Random(seed)
        self.steps = []
        self.folder = "visits"
        self.aliases = self.first_aliases()
        self.sent = []
        self.unseen = []
        self.landed = set()
        self.broken_names = set()
        self.to_retract = list(plot.wrong)
        self.modified = LONG_AGO
        # Each run's files start at a time of their own, which may lie before those of earlier runs.
        self.start_times = self.chance.sample(range(LONG_AGO, LONG_AGO + 10_000, 100), 100)

    def play(self):
        self.write_manifest()
        if self.plot.source.is_table:
            self.lab.sql("CREATE SCHEMA raw", CREATE_TABLE)
        for batch in self.plot.batches:
            if self.plot.source.is_table:
                self.append(batch)
            else:
                self.write_file(batch)
            self.between_batches()
        for sending in list(self.to_retract):
            self.retract(sending)
        self.mend_all()
        self.run()

    def first_aliases(self):
        return {batch.tier_header for batch in self.plot.batches} - {"tier"}

    def between_batches(self):
        """The orderly telling does nothing here."""

    def write_manifest(self, trapped_rows=1000):
        limit = f"hold_when: {{trapped_rows: {trapped_rows}}}"
        source = replace(self.plot.source, settings=[*self.plot.source.settings, limit])
        manifest = manifest_for(source).replace("files: visits/", f"files: {self.folder}/")
        manifest = manifest.replace("tier: text", f"tier: {{type: text, aliases: [{', '.join(sorted(self.aliases))}]}}")
        if self.plot.is_dated_by_name:
            manifest = manifest.replace("{column: applied_at}", "filename")
        self.lab.manifest(manifest)

    def append(self, batch):
        """Rows that will be retracted are read by themselves, since a retraction takes all that one run read."""
        is_wrong = any(sending.first is batch for sending in self.plot.wrong)
        if is_wrong:
            self.land_all()
        self.note("Append:", batch)
        append_records(self.lab, batch.records)
        if is_wrong:
            self.land_all()

    def write_file(self, batch):
        """The files that one run sees first get modification times that, with their names, give the plot's order."""
        if any(earlier.name == batch.name for earlier in self.sent):
            # What is written over before it has landed was never delivered.
            self.land_all()
        if not self.unseen:
            self.modified = self.start_times.pop()
        elif batch.name < self.unseen[-1].name or self.chance.random() < 0.5:
            self.modified += 1
        self.note(f"Write {batch.name}, with the header {batch.tier_header}, modified at {self.modified}:", batch)
        header = [batch.tier_header if column == "tier" else column for column in HEADER]
        name = f"{self.folder}/{batch.name}"
        if self.plot.suffix == "csv":
            path = self.lab.write_csv(name, [header, *batch.records])
        else:
            objects = [dict(zip(header, record, strict=True)) for record in batch.records]
            path = self.lab.write(name, "".join(json.dumps(item, default=str) + "\n" for item in objects))
        os.utime(path, (self.modified, self.modified))
        self.broken_names.discard(batch.name)

    def note(self, step, batch):
        self.steps += [step, *(f"  {record._replace(day=record.day.day)}" for record in batch.records)]
        self.sent.append(batch)
        self.unseen.append(batch)

    def missing_aliases(self):
        return {batch.tier_header for batch in self.sent} - self.aliases - {"tier"}

    def add_aliases(self, aliases):
        self.steps.append(f"Add the aliases {', '.join(sorted(aliases))}.")
        self.aliases |= aliases
        self.write_manifest()

    def dismiss_broken_files(self):
        for name in sorted(self.broken_names):
            self.steps.append(f"Dismiss {name}.")
            self.lab.cli("dismiss", "--delivery", name, "--reason", "broken")
        self.broken_names.clear()

    def mend_all(self):
        self.dismiss_broken_files()
        if self.missing_aliases():
            self.add_aliases(self.missing_aliases())

    def run(self, select=None):
        self.steps.append(f"Run {select or 'everything'}.")
        has_holds = self.missing_aliases() or self.broken_names
        self.lab.run(expect=3 if has_holds else 0, select=select)
        self.unseen = []
        if not has_holds:
            self.landed.update(self.sent)
        elif not self.plot.source.has_parts:
            # One held file can hold the other parts of its delivery, or a copy, but no other file.
            known = {"tier", *self.aliases}
            self.landed.update(batch for batch in self.sent if batch.tier_header in known and not batch.is_copy)

    def land_all(self):
        self.mend_all()
        self.run("kind:landing")

    def retract(self, sending):
        batch = sending.first
        # A copy that is first seen after the retraction would be a new delivery.
        if sending.last in self.unseen or not self.landed.issuperset(sending.batches):
            self.land_all()
        if batch.name and self.plot.has_own_name(batch) and not self.plot.source.has_parts:
            delivery = batch.name
        else:
            serial = batch.rows[0].serial
            delivery = self.lab.value(f"SELECT MIN(dv_delivery_id) FROM landing.visits WHERE serial = {serial}")
        self.steps.append(f"Retract {delivery}, which starts with row {batch.rows[0].serial}.")
        self.lab.cli("retract", "--delivery", delivery, "--reason", "wrong")
        self.to_retract.remove(sending)


class EventfulTelling(Telling):
    """Runs at random points. Deliveries are held and mended, the folder moves, and retractions come early."""

    def first_aliases(self):
        return set()

    def between_batches(self):
        chance = self.chance
        draw = chance.random()
        if draw < 0.55:
            self.run(chance.choice([None, None, "kind:landing"]))
        elif draw < 0.8:
            chance.choice([self.run_with_a_limit, self.run_with_a_limit, self.run_some, self.backfill])()
        for sending in list(self.to_retract):
            if sending.last in self.sent and chance.random() < 0.35:
                self.retract(sending)
        if self.plot.source.is_table:
            return
        if self.missing_aliases() and chance.random() < 0.25:
            self.add_aliases({chance.choice(sorted(self.missing_aliases()))})
        if chance.random() < 0.15:
            self.move_folder()
        if self.plot.source.has_parts:
            return
        if chance.random() < 0.15:
            self.archive_a_file()
        if chance.random() < 0.15:
            self.send_a_broken_file()

    def run_with_a_limit(self):
        """What has a trapped row is held until the next run, whose limit is out of reach."""
        self.steps.append("Run everything, and hold what has a trapped row.")
        self.write_manifest(trapped_rows=0)
        self.run_with_or_without_holds("run")
        self.write_manifest()
        self.unseen = []

    def run_some(self):
        units = [unit.id for unit in self.lab.project.units]
        selected = self.chance.sample(units, len(units) // 2)
        self.steps.append(f"Run only {', '.join(selected)}.")
        self.run_with_or_without_holds("run", *(f"--select={unit}" for unit in selected))

    def backfill(self):
        start = self.chance.choice(DAYS)
        self.steps.append(f"Backfill day {start}.")
        self.run_with_or_without_holds("backfill", "--from", day(start), "--to", day(start + 1))

    def run_with_or_without_holds(self, *command):
        outcome = self.lab.cli(*command, expect=None)
        assert outcome.code in (0, 3), outcome.text

    def send_a_broken_file(self):
        """It has the name of a file that is yet to come, so it is written over unless it is dismissed first."""
        names = {batch.name for batch in self.plot.batches} - {batch.name for batch in self.sent}
        if names:
            name = self.chance.choice(sorted(names))
            self.steps.append(f"Write {name}, broken.")
            self.lab.write(f"{self.folder}/{name}", f"broken at step\n{len(self.steps)}\n")
            self.broken_names.add(name)
            self.run("kind:landing")

    def move_folder(self):
        new_folder = f"moved{len(self.sent)}"
        self.steps.append(f"Move the folder to {new_folder}.")
        (self.lab.directory / self.folder).rename(self.lab.directory / new_folder)
        self.folder = new_folder
        self.write_manifest()

    def archive_a_file(self):
        """Remove a file that has landed."""
        batch = self.chance.choice(self.sent)
        if batch in self.landed and self.plot.has_own_name(batch):
            self.steps.append(f"Remove {batch.name}.")
            (self.lab.directory / self.folder / batch.name).unlink(missing_ok=True)
