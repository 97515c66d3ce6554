import pytest

from tests.support import orders
from tests.support.lab import CUSTOMERS


def titles(hook):
    return [message["title"] for message in hook.heard]


@pytest.mark.slow_when(engine=["snowflake"])
def test_each_finding_is_sent_once_with_ids_and_no_values(lab, hook):
    lab.manifest(CUSTOMERS + "alerts: [{name: team, url: '${HOOK}'}]")
    lab.deliver(1, ",Private Person,x", header="id,name,extra")
    lab.write("customers/undated.csv", "id,name\n")
    lab.run(expect=3)
    lab.run(expect=3)
    assert titles(hook) == [
        f"shop.customers: {what}" for what in ("rows are trapped", "a delivery is held", "columns have changed")
    ]
    assert "d1r2" in hook.heard[0]["message"]
    assert "Private" not in repr(hook.heard)
    lab.deliver(2, ",again,x", header="id,name,extra")
    lab.run(expect=3)
    assert len(hook.heard) == 4
    assert "d1r2" not in hook.heard[3]["message"]


def test_a_receiver_that_is_down_is_told_later_and_its_url_stays_secret(duck, hook):
    duck.manifest(CUSTOMERS + "alerts: [{name: team, url: '${HOOK}'}]").deliver(1, ",x")
    hook.is_up = False
    printed = duck.cli("run", "--debug").text
    assert "did not accept" in printed
    assert "hook-secret" not in printed + repr(duck.workspace.vault)
    hook.is_up = True
    duck.run()
    assert len(hook.heard) == 1


def test_reminders_last_while_rejects_stay_open(duck, hook):
    duck.manifest(CUSTOMERS + "alerts: [{name: team, url: '${HOOK}', remind_after: 2h}]").deliver(1, ",x")
    for is_settled in (False, False, True):
        duck.run()
        duck.sql("UPDATE dvflow.alerts SET sent_at = sent_at - INTERVAL 3 HOUR")
        if is_settled:
            duck.cli("dismiss", "--all-rejects", "--reason", "noise")
    duck.run()
    assert [title.startswith("Reminder") for title in titles(hook)] == [False, True, True]


def test_routing_and_overdue_deliveries(duck, hook):
    other = (
        "  - {name: other, badge: crm, files: other/*, applied_timestamp: filename,"
        " columns: {id: text}, expect_every: 0s}\n"
    )
    duck.manifest(
        CUSTOMERS.replace("hubs:", other + "hubs:") + "alerts: [{name: team, url: '${HOOK}', sources: other}]"
    )
    duck.deliver(1, ",x")
    duck.run()
    duck.run()
    assert titles(hook) == ["shop.other: a delivery is overdue"]


def test_a_finding_that_went_away_and_came_back_is_new(duck, hook):
    duck.manifest(CUSTOMERS + "alerts: [{name: team, url: '${HOOK}', kinds: [drift]}]")
    for number, credit in enumerate(["high", "high", "1", "high"], 1):
        duck.deliver(number, f"a,x,{credit}", f"b,y,{credit}", header="id,name,credit")
        duck.run()
    assert [message["message"].split("/")[1][:10] for message in hook.heard] == ["2024-01-01", "2024-01-04"]


def test_a_table_that_is_held_again_alerts_again(duck, hook):
    snapshots = orders.ORDERS.replace("mode: kappa", "landing: overwrite\n    delivery: full")
    orders.create(duck.manifest(snapshots + "alerts: [{name: team, url: '${HOOK}'}]"))
    duck.run(expect=3)
    orders.add(duck, ("o1", "new", 1))
    duck.run()
    duck.sql("DELETE FROM raw.orders")
    duck.run(expect=3)
    assert titles(hook) == ["shop.orders: a delivery is held"] * 2
