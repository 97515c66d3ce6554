"""The keys, links and satellites that `init` proposes."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from dvflow.scaffold.naming import singular

TPCH_TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def files(lab, **contents):
    return [lab.write(f"{name}-2024-01-01.csv", content) for name, content in contents.items()]


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ("comment,amount,sku\na,1,X\nb,2,Y\n", "sku"),
        ("name,shop_id,sale_id\nAnn,1,1\nBo,2,2\n", "sale_id"),
        ("order_id,line_no,price\n1,1,2.50\n2,1,3.50\n", ["order_id", "line_no"]),
        ("shop_id,day,manager\n1,2024-01-01,Ann\n1,2024-01-02,Bo\n2,2024-01-01,Cy\n", ["shop_id", "day"]),
        ("kind,n\na,17\na,9042\nb,388\n", "kind"),
        ("id,name\n1,a\n1,b\n2,c\n", "sale_id"),
        ("badge_code,position\nA,Clerk\nB,Cook\n", "badge_code"),
        ("comment,price\nfine,1.50\n", None),
    ],
)
def test_keys(duck, start, content, key):
    assert start(duck, *files(duck, sales=content)).keys.get("sale") == key


def test_a_nearly_unique_comment_is_no_part_of_a_key(duck, start):
    rows = [f"{n // 3 + 1},{n // 2 % 120 + 1},{n % 3 + 1},leave it at door {n % 280}\n" for n in range(300)]
    lab = start(duck, *files(duck, lines="l_orderkey,l_partkey,l_linenumber,l_comment\n" + "".join(rows)))
    assert lab.keys == {"line": ["l_orderkey", "l_linenumber"]}


def test_a_key_is_unique_in_every_sample(duck, start):
    first = duck.write("sales-2024-01-01.csv", "shop_id,till_id,note\n1,1,x\n1,2,y\n")
    assert start(duck, first, duck.write("sales-2024-01-02.csv", "shop_id,till_id,note\n1,3,z\n")).keys == {
        "sale": "till_id"
    }


@pytest.mark.parametrize("loads", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["proposed", "loaded"])
def test_roles_self_references_and_satellites_on_links(duck, start, loads):
    lab = start(
        duck,
        *files(
            duck,
            staff="id,name,manager_id\n1,Ann,\n2,Bo,1\n3,Cy,1\n",
            salaries="staff_id,salary\n1,10\n2,20\n",
            projects="id,lead_staff_id,deputy_staff_id,size\n1,1,2,3\n2,1,3,1\n",
            assignments="staff_id,project_id,hours\n1,1,5\n1,2,3\n2,1,3\n",
            milestones="project_id,seq,title\n1,1,Start\n1,2,End\n2,1,Start\n",
        ),
    )
    assert lab.keys == {"staff": "staff_id", "project": "project_id"}
    assert lab.links == {
        "manager_staff": ["manager_id>staff:manager", "id>staff"],
        "lead_project": ["lead_staff_id>staff:lead", "id>project"],
        "deputy_project": ["deputy_staff_id>staff:deputy", "id>project"],
        "assignment": ["staff_id>staff", "project_id>project"],
    }
    assert {one["name"]: (one["parent"], one.get("type")) for one in lab.written["satellites"]} == {
        "staff_details": ("staff", None),
        "salary_details": ("staff", None),
        "project_details": ("project", None),
        "assignment_details": ("assignment", None),
        "milestone_details": ("project", "dependent_child"),
    }
    if loads:
        lab.load()
        assert (lab.count("vault.vc_sat_assignment_details"), lab.count("vault.vc_sat_milestone_details")) == (3, 3)


def test_a_schema_whose_names_say_nothing(duck, start):
    dice = random.Random(1)
    codes = [f"K{number:03}" for number in range(30)]
    sparse = sorted(dice.sample(range(10_000, 99_999), 40))
    tables = {
        "t1": [["aa", "ab"], *([code, dice.choice("xy")] for code in codes)],
        "t2": [["ba", "bb", "bc"], *([key, dice.choice(codes), dice.randint(1, 5)] for key in sparse)],
        "t3": [["ca", "cb"], *([key, dice.choice("xy")] for key in range(1, 61))],
        "t4": [
            ["da", "db", "dc", "dd", "de"],
            *(
                [key, dice.choice(sparse), dice.randint(1, 60), dice.randint(1, 20), dice.randrange(10**6)]
                for key in range(1, 301)
            ),
        ],
    }
    lab = start(duck, *(duck.write_csv(f"{name}.csv", rows) for name, rows in tables.items()))
    assert lab.keys == {"t1": "aa", "t2": "ba", "t3": "ca", "t4": "da"}
    assert [participants[0] for participants in lab.links.values()] == ["bb>t1", "db>t2", "dc>t3"]
    assert "The link from dc to t3 rests on the values alone" in lab.said


def test_a_name_whose_values_are_no_keys_gives_no_link(duck, start):
    lab = start(duck, *files(duck, customers="id,name\nC1,x\n", orders="id,customer_id\nO1,17\n"))
    assert (lab.links, "customer_id has no link" in lab.said) == ({}, True)


@pytest.mark.parametrize(("later", "delivery"), [("1,a\n2,b\n3,x\n", "full"), ("3,x\n5,e\n", "delta")])
def test_deliveries_are_full_only_if_unchanged_rows_come_again(duck, start, later, delivery):
    first = duck.write("shops-2024-01-01.csv", "id,name\n1,a\n2,b\n3,c\n4,d\n")
    lab = start(duck, first, duck.write("shops-2024-01-02.csv", f"id,name\n{later}"))
    assert lab.source["delivery"] == delivery
    assert any(one.get("type") == "status_tracking" for one in lab.written["satellites"]) == (delivery == "full")


def test_singular_names():
    plurals = "orders order_lines companies addresses statuses boxes people skus stock status sp500 analysis"
    singulars = "order order_line company address status box person sku stock status sp500 analysis"
    assert list(map(singular, plurals.split())) == singulars.split()


@pytest.mark.parametrize(
    ("form", "loads"),
    [("parquet", False), *(pytest.param(form, True, marks=pytest.mark.slow) for form in ("parquet", "csv", "tables"))],
)
def test_tpch(duck, start, form, loads):
    data = duck.directory / "tpch"
    generator = Path(sys.executable).with_name("tpchgen-cli")
    format = "csv" if form == "csv" else "parquet"
    subprocess.run([generator, format, "-s", "0.01", "--output-dir", data], check=True, capture_output=True)
    if form == "tables":
        duck.sql(
            "CREATE SCHEMA raw", *(f"CREATE TABLE raw.{name} AS FROM '{data}/{name}.parquet'" for name in TPCH_TABLES)
        )
        lab = start(duck, *(f"raw.{name}" for name in TPCH_TABLES), options=["--db", duck.db])
    else:
        lab = start(duck, data)
    assert lab.keys == {
        "customer": "c_custkey",
        "lineitem": ["l_orderkey", "l_linenumber"],
        "nation": "n_nationkey",
        "order": "o_orderkey",
        "part": "p_partkey",
        "region": "r_regionkey",
        "supplier": "s_suppkey",
    }
    links = lab.links
    assert links.pop("partsupp") == ["ps_partkey>part", "ps_suppkey>supplier"]
    assert sorted(participants[0] for participants in links.values()) == [
        "c_nationkey>nation",
        "l_orderkey>order",
        "l_partkey>part",
        "l_suppkey>supplier",
        "n_regionkey>region",
        "o_custkey>customer",
        "s_nationkey>nation",
    ]
    assert {source["applied_timestamp"] for source in lab.written["sources"]} <= {"modified", "read"}
    if loads:
        lab.load()
        assert (lab.count("vault.vc_sat_lineitem_details"), lab.count("vault.lnk_partsupp")) == (60_175, 8_000)


def test_a_few_bad_rows_do_not_change_a_well_named_key(duck, start):
    rows = "".join(f"{number},x{number}\n" for number in range(200))
    lab = start(duck, *files(duck, users=f"id,email\n{rows}7,y\n,z\n"))
    assert lab.keys == {"user": "user_id"}
    assert "3 of the rows lack id or repeat it" in lab.said
