"""Random histories, in random order and batches, against the plain-Python model."""

import csv
import os
import random
from collections import defaultdict

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.lab import day
from tests.support.model import Model, Row

# A story takes PostgreSQL a fraction of the time that it takes the others. DVFLOW_TEST_EXAMPLES sets a number for all.
EXAMPLES = {"postgres": 3, "duckdb": 1, "snowflake": 1}
TIMES = range(1, 6)
MANIFEST = """
name: any_order
badges: [{badge: b}]
sources:
  - name: s
    badge: b
    ORIGIN
    applied_timestamp: {column: t}
    columns: {k: text, j: text, t: timestamp, a: text, m: text, v: integer, ok: boolean, serial: integer}
    checks: [{code: E_BAD, rule: ok, reason: Marked as bad}]
hubs: [{name: k, business_key: k}, {name: j, business_key: j}]
links: [{name: kj, source: s, participants: [{hub: k, bk_column: k}, {hub: j, bk_column: j}]}]
satellites:
  - {name: standard, parent: k, source: s, attributes: [a]}
  - {name: child, type: dependent_child, parent: k, source: s, dependent_key: [m], attributes: [a]}
  - {name: event, type: non_historised, parent: k, source: s, identity: [m], attributes: [a]}
  - {name: members, type: multi_active, parent: k, source: s, sequence: [m], attributes: [j]}
  - {name: all_members, type: multi_active, variant: standard, parent: k, source: s, sequence: [m], attributes: [j]}
  - {name: eff, type: effectivity, parent: kj, source: s, driver_keys: [k]}
  - {name: seen, type: record_tracking, parent: k, source: s}
  - {name: xt, type: extended_tracking, parent: k, source: s}
"""
STATUS = """\
  - {name: status, type: status_tracking, parent: k, source: s}
  - {name: link_status, type: status_tracking, parent: kj, source: s}
"""
SOURCES = {
    "delta files": ("files: s/*.csv", Model(False)),
    "full files": ("files: s/*.csv\n    delivery: full", Model(True)),
    "kappa": ("table: raw.s\n    mode: kappa", Model(False)),
    "ordered kappa": ("table: raw.s\n    mode: kappa\n    order_by: [v]", Model(False, pooled=True)),
    "appended snapshots": ("table: raw.s\n    delivery: full", Model(True, pooled=True)),
    "overwritten snapshots": ("table: raw.s\n    delivery: full\n    landing: overwrite", Model(True)),
}


class Story:
    """Does the same to a vault and to the model."""

    def __init__(self, lab, origin, model, seed):
        self.lab, self.origin, self.chance = lab, origin, random.Random(seed)
        self.model = Model(model.is_full, model.pooled)
        self.serial, self.sent, self.stored = 0, {}, {}
        lab.manifest(MANIFEST.replace("ORIGIN", origin) + (STATUS if model.is_full else ""))
        if "table" in origin:
            columns = "k TEXT, j TEXT, t TIMESTAMP, a TEXT, m TEXT, v BIGINT, ok BOOLEAN, serial BIGINT"
            lab.sql("CREATE SCHEMA raw", f"CREATE TABLE raw.s ({columns})")

    def rows(self):
        chance = self.chance
        for t in chance.sample(TIMES, chance.choice([1, 1, 2, 3])):
            for k in chance.sample("ABCDEFGH", chance.randint(3, 7)):
                a, v = chance.choice(["x", "x", "y", None]), chance.randint(0, 2) if "order_by" in self.origin else 0
                for _ in range(chance.choice([1, 1, 2, 3])):
                    told = "conflicting" if chance.random() < 0.03 else a
                    yield Row(k, chance.choice("PPQ"), t, told, chance.choice("12"), v, chance.random() > 0.06)
            if chance.random() < 0.15:
                yield Row(None, "P", t, "x", "1")

    def deliver(self):
        rows, lines = list(self.rows()), []
        self.model.deliver(rows)
        for row in rows:
            self.serial += 1
            self.sent[self.serial] = self.model.deliveries[-1], row
            lines.append((*row._replace(t=day(row.t)), self.serial))
        if "files" in self.origin:
            self.lab.write_csv(f"s/{len(self.model.deliveries):03}.csv", [(*Row._fields, "serial"), *lines])
            return
        with self.lab.connection() as engine:
            values = ", ".join(f"({', '.join(map(engine.dialect.literal, line))})" for line in lines)
        self.lab.sql(*["DELETE FROM raw.s"] * ("overwrite" in self.origin), f"INSERT INTO raw.s VALUES {values}")
        self.land()

    def land(self):
        self.lab.run(select="kind:landing")

    def load_some(self):
        units = [unit.id for unit in self.lab.project.units]
        self.lab.run(select=self.chance.sample(units, len(units) // 2))

    def load_all(self):
        self.lab.run()
        self.assert_no_row_changed()

    def backfill(self):
        start = self.chance.choice(TIMES)
        self.lab.cli("backfill", "--from", day(start), "--to", day(start + 1))

    def retract(self):
        self.land()
        position = self.chance.randrange(len(self.model.deliveries))
        ids = self.lab.rows("SELECT delivery_id FROM dvflow.deliveries WHERE kind IN ('file', 'table') ORDER BY 1")
        self.model.deliveries[position].is_retracted = True
        self.lab.cli("retract", "--delivery", ids[position][0], "--reason", "wrong")

    def settle_rejects(self):
        self.land()
        path = self.lab.directory / "rejects.csv"
        self.lab.cli("rejects", "--export", path)
        with path.open(encoding="utf-8-sig", newline="") as file:
            rejects = list(csv.DictReader(file))
        self.chance.shuffle(rejects := sorted(rejects, key=lambda reject: int(reject["serial"])))
        dismissed, corrected, mended = rejects[:2], rejects[2:6], defaultdict(list)
        for reject in dismissed + corrected:
            delivery, row = self.sent[int(reject["serial"])]
            delivery.trapped.remove(row)
            if reject in corrected:
                reject |= {"ok": "true", "k": row.k or "H"}
                self.sent[int(reject["serial"])] = delivery, row._replace(ok=True, k=reject["k"])
                mended[id(delivery)].append(self.sent[int(reject["serial"])])
        for pairs in mended.values():
            pairs[0][0].take([row for _, row in pairs])
        if dismissed:
            self.lab.cli("dismiss", "--reason", "noise", *(f"--reject={r['dv_reject_id']}" for r in dismissed))
        if corrected:
            self.lab.cli("resubmit", self.lab.write_csv("fixed.csv", [corrected[0], *(r.values() for r in corrected)]))

    def assert_no_row_changed(self):
        with self.lab.connection() as engine:
            for table in {unit.target for unit in self.lab.project.units if unit.target.startswith("vault.")}:
                rows = set(map(repr, engine.rows(f"SELECT * FROM {table}")))
                assert rows >= self.stored.get(table, set()), table
                self.stored[table] = rows

    def states(self, table, key, value):
        """For each time, by key: the values of the rows in force. Read from the table itself, as the contract says."""
        is_link = table in ("eff", "link_status")
        parent = "JOIN vault.lnk_kj p ON p.dv_hashkey_lnk_kj = s.dv_hashkey_lnk_kj" if is_link else ""
        parent += " JOIN vault.hub_j o ON o.dv_hashkey_hub_j = p.dv_hashkey_hub_j" if is_link else ""
        rows = self.lab.rows(
            f"SELECT s.dv_applied_timestamp, s.dv_load_timestamp, s.dv_is_void, h.k, {key}, {value} FROM vault.sat_{table} s"
            f" {parent} JOIN vault.hub_k h ON h.dv_hashkey_hub_k = {'p' if is_link else 's'}.dv_hashkey_hub_k"
        )
        for t in TIMES:
            versions = defaultdict(lambda: defaultdict(list))
            for applied, loaded, is_void, k, second, *values in rows:
                if applied <= day(t):
                    versions[k, second][applied, loaded] += [] if is_void else [tuple(values)]
            yield t, {key: state for key, found in versions.items() if (state := sorted(found[max(found)], key=repr))}

    def assert_agrees(self):
        model = self.model
        for t, found in self.states("standard", "0", "s.a"):
            assert found == {(k, 0): [(a,)] for k, a in model.attribute(t, lambda row: row.k).items()}, t
        for table in ("child", "event"):
            for t, found in self.states(table, "s.dv_childkey", "s.m, s.a"):
                expected = model.attribute(t, lambda row: (row.k, row.m))
                assert {(k, m): a for (k, _), [(m, a)] in found.items()} == expected, (table, t)
        for table in ("members", "all_members"):
            for t, found in self.states(table, "0", "s.m, s.j"):
                expected = model.sets(t, lambda row: (row.m, row.j), absent_is_empty=True)
                assert found == {(k, 0): sorted(members) for k, members in expected.items()}, (table, t)
        for t, found in self.states("eff", "o.j", "s.dv_start_date, s.dv_end_date"):
            assert {key: start.day for key, [(start, end)] in found.items() if end.year == 9999} == model.relationships(
                t
            ), t
        for t, found in self.states("seen", "0", "s.dv_hashdiff"):
            assert {k for k, _ in found} == set(model.last_seen(t)), t
        if model.is_full:
            for t, found in self.states("status", "0", "s.dv_status"):
                assert {k: status for (k, _), [(status,)] in found.items()} == model.status(t, lambda row: row.k), t
            for t, found in self.states("link_status", "o.j", "s.dv_status"):
                assert {key: status for key, [(status,)] in found.items()} == model.status(t, lambda r: (r.k, r.j)), t


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.slow_when(engine=["snowflake"], kind=[kind for kind in SOURCES if kind != "kappa"])
@pytest.mark.slow_when(engine=["duckdb"], kind=["delta files", "kappa", "appended snapshots"])
def test_the_answer_depends_only_on_what_was_delivered(new_lab, engine, kind):
    @settings(max_examples=int(os.environ.get("DVFLOW_TEST_EXAMPLES", EXAMPLES[engine])), phases=[Phase.generate])
    @given(st.integers())
    def tell(seed):
        story = Story(new_lab(), *SOURCES[kind], f"{seed} {kind} {engine}")
        others = [story.load_all, story.load_all, story.load_some, story.backfill, story.retract, story.settle_rejects]
        for _ in range(6):
            story.deliver()
            if story.chance.random() < 0.8:
                story.chance.choice(others)()
        story.load_all()
        story.assert_agrees()
        story.lab.assert_sound()

    tell()
