"""Plays a plot to a vault. A telling chooses all that must not matter: when runs, holds, moves and retractions fall."""

import json
import os
import random

from tests.support.story import CREATE_TABLE, HEADER, append_records, manifest_for

# A day in 2023, in seconds. The files are old enough for no run to wait for their writer.
LONG_AGO = 1_700_000_000


class Telling:
    """The orderly telling. It knows every alias from the start, runs only when it must, and retracts at the end.

    It describes each step in `steps` before it takes it.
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
        self.mend()
        self.run()

    def first_aliases(self):
        return {batch.tier_header for batch in self.plot.batches} - {"tier"}

    def between_batches(self):
        """The orderly telling does nothing here."""

    def write_manifest(self):
        manifest = manifest_for(self.plot.source).replace("files: visits/", f"files: {self.folder}/")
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

    def note(self, step, batch):
        self.steps += [step, *(f"  {record._replace(day=record.day.day)}" for record in batch.records)]
        self.sent.append(batch)
        self.unseen.append(batch)

    def missing_aliases(self):
        return {batch.tier_header for batch in self.sent} - self.aliases - {"tier"}

    def mend(self, aliases=None):
        """Give the manifest these aliases, or all that the files so far need."""
        aliases = aliases or self.missing_aliases()
        if aliases:
            self.steps.append(f"Add the aliases {', '.join(sorted(aliases))}.")
            self.aliases |= aliases
            self.write_manifest()

    def run(self, select=None):
        self.steps.append(f"Run {select or 'everything'}.")
        self.lab.run(expect=3 if self.missing_aliases() else 0, select=select)
        self.unseen = []

    def land_all(self):
        self.mend()
        self.run("kind:landing")

    def retract(self, sending):
        batch = sending.first
        if self.unseen or not self.has_landed(sending):
            self.land_all()
        if batch.name and self.plot.has_own_name(batch) and not self.plot.source.has_parts:
            delivery = batch.name
        else:
            serial = batch.rows[0].serial
            delivery = self.lab.value(f"SELECT MIN(dv_delivery_id) FROM landing.visits WHERE serial = {serial}")
        self.steps.append(f"Retract {delivery}, which starts with row {batch.rows[0].serial}.")
        self.lab.cli("retract", "--delivery", delivery, "--reason", "wrong")
        self.to_retract.remove(sending)

    def has_landed(self, sending):
        return True


class EventfulTelling(Telling):
    """Runs at random points. Files are held until their alias comes, the folder moves, and retractions come early."""

    def __init__(self, lab, plot, seed):
        super().__init__(lab, plot, seed)
        self.known_at_last_run = set()

    def first_aliases(self):
        return set()

    def between_batches(self):
        chance = self.chance
        if chance.random() < 0.7:
            self.run(chance.choice([None, None, "kind:landing"]))
        for sending in list(self.to_retract):
            if sending.last in self.sent and chance.random() < 0.35:
                self.retract(sending)
        if self.plot.source.is_table:
            return
        if self.missing_aliases() and chance.random() < 0.25:
            self.mend({chance.choice(sorted(self.missing_aliases()))})
        if chance.random() < 0.15:
            self.move_folder()
        if not self.plot.source.has_parts and chance.random() < 0.15:
            self.archive_a_file()

    def run(self, select=None):
        super().run(select)
        self.known_at_last_run = {"tier", *self.aliases}

    def has_landed(self, sending):
        """One part that is held holds others, and one delivery of parts may be several in the plot."""
        batches = self.sent if self.plot.source.has_parts else sending.batches
        return all(batch.tier_header in self.known_at_last_run for batch in batches)

    def move_folder(self):
        if self.plot.source.has_parts and len({batch.name for batch in self.sent}) < len(self.sent):
            # A part that has both moved and changed cannot be told from a further part, and is rightly held.
            self.land_all()
        new_folder = f"moved{len(self.sent)}"
        self.steps.append(f"Move the folder to {new_folder}.")
        (self.lab.directory / self.folder).rename(self.lab.directory / new_folder)
        self.folder = new_folder
        self.write_manifest()

    def archive_a_file(self):
        """Remove a file that has landed."""
        batch = self.chance.choice(self.sent)
        is_read = batch not in self.unseen and batch.tier_header in self.known_at_last_run
        if is_read and self.plot.has_own_name(batch):
            self.steps.append(f"Remove {batch.name}.")
            (self.lab.directory / self.folder / batch.name).unlink(missing_ok=True)
