import pytest

from dvflow.errors import ManifestError
from tests.support import legacy
from tests.support.lab import day
from tests.support.legacy import HEADER, digest

RECIPES = ("automate_dv", "datavault4dbt")


def deliver(lab, number, *lines, header=HEADER):
    lab.deliver(number, *lines, header=header, source="orders")


def states(lab):
    return lab.history("sat_order", "state", "order")


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.slow_when(engine=["snowflake"])
def test_an_adopted_vault_carries_on(lab, recipe):
    legacy.shop(lab, recipe)
    deliver(lab, 2, "1,ann,Paid,2.5")
    assert "dvflow adopt" in lab.run(expect=1).failed[0].error
    old = "SELECT order_hk, hashdiff, order_state, effective_from FROM raw_vault.s_order"
    before = set(lab.rows(old))

    assert "1 files from before" in lab.cli("adopt").out
    deliver(lab, 3, "1,Ann ,Paid,2.5", "2,ann,,")
    assert [unit.id for unit in lab.run().units if unit.rows_inserted] == ["land_orders"]

    deliver(lab, 5, "1,ann,Paid,2.5", "3,bob,Open,1")
    lab.run()
    deliver(lab, 4, "1,ann,Disputed,2.5")
    lab.run()
    assert states(lab) == {
        "1": [(1, "Open"), (2, "Paid"), (4, "Disputed"), (5, "Paid")],
        "2": [(2, None)],
        "3": [(5, "Open")],
    }
    assert before < set(lab.rows(old))
    wanted = digest(recipe, ["bob", 3])
    assert lab.rows(
        "SELECT placed_hk, l.record_source FROM raw_vault.l_placed l JOIN raw_vault.h_order USING (order_hk)"
        " WHERE order_number = 3"
    ) == [(bytes.fromhex(wanted) if recipe == "automate_dv" else wanted, "crm.orders")]
    assert lab.cli("adopt", "--json").json["adopted"]
    lab.assert_sound()


def test_its_history_is_guarded(duck):
    legacy.shop(duck, "automate_dv").cli("adopt")
    deliver(duck, 1, "1,ann,Lost,9")
    assert "never dvflow's" in duck.run(expect=3).held[0].reason
    duck.sql("INSERT INTO raw_vault.s_order (order_hk, load_datetime) SELECT order_hk, now() FROM raw_vault.h_order")
    assert [(one.check, one.count) for one in duck.project.check(duck.db)] == [("foreign_rows", 2)]
    duck.edit("state: order_state", "state: status")
    assert "stored name of state" in duck.run(expect=1).failed[0].error


@pytest.mark.engines("duckdb", "postgres")
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_new_attribute_versions_only_keys_that_have_it(lab, recipe):
    legacy.shop(lab, recipe).cli("adopt")
    lab.edit("[state, amount]", "[state, amount, note]")
    deliver(lab, 3, "1,ann,Paid,2.5,", "2,ann,,,rush", header=f"{HEADER},note")
    lab.run()
    assert lab.rows("SELECT note FROM raw_vault.s_order WHERE dv_delivery_id IS NOT NULL") == [("rush",)]
    lab.assert_sound()


@pytest.mark.parametrize(
    ("edit", "statement", "told"),
    [
        (("automate_dv}", "dvflow, algorithm: md5}"), None, "h_order: 2 of 2 recomputed hashes differ"),
        (("automate_dv}", "automate_dv, upper_hashdiffs: false}"), None, "s_order: 2 of 3 recomputed"),
        (("state: order_state", "state: orderstate"), None, "Did you mean 'order_state'"),
        (("decimal(8,2)", "decimal(8,3)"), None, "amount is DECIMAL(12,2)"),
        (("  dv_load_timestamp: load_datetime\n", ""), None, "load timestamp is not known"),
        (("  - {name: hub_customer, stored_as: raw_vault.h_customer}\n", ""), None, "those of hub_customer"),
        (None, "INSERT INTO raw_vault.s_order FROM raw_vault.s_order", "3 rows that are stored more than once"),
        (None, "UPDATE raw_vault.l_placed SET placed_hk = order_hk", "l_placed: 2 of 2 recomputed"),
        (None, "UPDATE raw_vault.s_order SET effective_from = effective_from + 99999", "would be held"),
    ],
)
def test_a_vault_that_does_not_fit_is_left_alone(duck, edit, statement, told):
    legacy.shop(duck, "automate_dv")
    duck.edit(*edit) if edit else duck.sql(statement)
    assert told in duck.cli("adopt", expect=1).out
    assert duck.count("duckdb_columns() WHERE column_name LIKE 'dv_%'") == 0


def test_a_dry_run_recomputes_a_sample(duck):
    found = legacy.shop(duck, "datavault4dbt").cli("adopt", "--dry-run", "--sample", "1", "--json").json
    assert [(one["rows"], one["hashes_checked"]) for one in found["tables"]] == [(1, 1), (2, 1), (2, 1), (3, 1)]
    assert duck.count("duckdb_columns() WHERE column_name LIKE 'dv_%'") == 0


@pytest.mark.slow_when(engine=["snowflake"])
def test_an_interrupted_adoption_is_finished_by_the_next(lab, monkeypatch):
    legacy.shop(lab, "automate_dv")
    with monkeypatch.context() as patch:
        patch.setattr("dvflow.loading.landing_history.record_gap", None)
        lab.cli("adopt", expect=1)
    lab.run(expect=1)
    lab.cli("adopt")
    assert states(lab) == {"1": [(1, "Open"), (2, "Paid")], "2": [(2, None)]}
    lab.assert_sound()


@pytest.mark.parametrize("shape", ["multi_active, sequence: kind", "dependent_child, dependent_key: kind"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_hashdiffs_that_cannot_be_met_are_replaced_by_dvflows(lab, shape):
    legacy.shop(lab, "automate_dv")
    columns = "order_hk HASH, hashdiff HASH, kind VARCHAR, note VARCHAR, load_datetime TIME"
    rows = [(digest("automate_dv", [1]), "ab" * 16, kind, "x", day(2)) for kind in "ba"]
    legacy.create(lab, "automate_dv", {("s_tags", columns): rows})
    lab.edit("tables:\n", "tables:\n  - {name: sat_tags, stored_as: raw_vault.s_tags}\n")
    lab.edit("columns: {", "columns: {kind: text, ")
    lab.edit(
        "satellites:\n",
        f"satellites:\n  - {{name: tags, parent: order, source: orders, type: {shape}, attributes: note}}\n",
    )
    assert "hashdiff of its own" in lab.cli("adopt", expect=1).out
    lab.edit("s_tags}", "s_tags, column_names: {dv_hashdiff: dv_hashdiff}}")
    lab.cli("adopt")
    for number, note in ((3, "x"), (4, "y")):
        deliver(lab, number, "1,ann,Paid,2.5,a,x", f"1,ann,Paid,2.5,b,{note}", header=f"{HEADER},kind,note")
    lab.run()
    assert lab.rows("SELECT DISTINCT dv_applied_timestamp FROM vault.vh_sat_tags ORDER BY 1") == [(day(2),), (day(4),)]
    assert lab.rows("SELECT kind, note FROM vault.vc_sat_tags ORDER BY 1") == [("a", "x"), ("b", "y")]
    lab.assert_sound()


@pytest.mark.slow_when(engine=["snowflake"])
def test_a_stream_goes_on_where_the_history_ends(lab):
    legacy.shop(lab, "automate_dv")
    lab.edit("files: orders/*", "table: raw_vault.orders\n    mode: kappa")
    lab.edit("timestamp: filename\n    columns: {", "timestamp: {column: placed}\n    columns: {placed: timestamp, ")
    columns = "number INTEGER, customer VARCHAR, state VARCHAR, amount DECIMAL(8,2), placed TIME"
    rows = [(1, "ann", state, "2.5", day(n)) for n, state in enumerate(("Open", "Paid", "Sent"), 1)]
    legacy.create(lab, "automate_dv", {("orders", columns): rows})
    assert "2 rows from before" in lab.cli("adopt").out
    assert lab.run().rows_trapped == 0
    assert (states(lab)["1"], lab.count("landing.orders")) == ([(1, "Open"), (2, "Paid"), (3, "Sent")], 1)


@pytest.mark.parametrize("recipe", ["dvflow", "datavault4dbt"])
@pytest.mark.slow_when(engine=["snowflake"], recipe=["datavault4dbt"])
@pytest.mark.slow_when(engine=["snowflake"])
def test_a_new_vault_takes_the_names(lab, recipe):
    lab.manifest(legacy.MANIFEST.replace("RECIPE", recipe))
    deliver(lab, 1, "1,ann,Open,2.5")
    lab.run()
    found = (
        "SELECT order_number, order_state, effective_from"
        " FROM raw_vault.s_order JOIN raw_vault.h_order USING (order_hk)"
    )
    assert lab.rows(found) == [("1", "Open", day(1))]
    lab.assert_sound()


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("name: hub_order,", "name: hub_ordr,", "Did you mean 'hub_order'"),
        ("raw_vault.h_order", "vault.hub_order", "schemas: {vault: NAME}"),
        ("raw_vault.h_order", "raw_vault.h_customer", "clashes"),
        ("state: order_state", "state: amount", "would both be 'amount'"),
        ("state: order_state", "dv_sid: number", "no column 'dv_sid' that can be renamed"),
        ("dv_recordsource: record_source", "dv_record_source: rsrc", "Did you mean 'dv_recordsource'"),
        ("{badge: crm}]", "{badge: crm, bkcc_value: sap}]", "collision code"),
    ],
)
def test_mistakes_in_the_names(duck, old, new, told):
    duck.manifest(legacy.MANIFEST.replace("RECIPE", "automate_dv").replace(old, new))
    with pytest.raises(ManifestError) as raised:
        duck.run()
    assert told in str(raised.value)
