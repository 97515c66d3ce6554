import json
import traceback

import pytest

from dvflow.errors import UsageError

pytestmark = pytest.mark.xdist_group("airflow")


@pytest.mark.parametrize(
    "fields",
    [
        {"conn_type": "postgres", "host": "postgresql://me:Front7Back9@127.0.0.1/shop"},
        {"conn_type": "postgres", "host": "me:Front7Back9"},
        {"conn_type": "postgres", "host": "127.0.0.1", "schema": "dbname=shop password=Front7Back9"},
        {"conn_type": "snowflake", "extra": {"account": "me:Front7Back9@account"}},
        {"conn_type": "duckdb", "host": "me:Front7Back9@db"},
    ],
)
def test_an_address_in_a_field_of_an_airflow_connection_is_refused_without_its_password(monkeypatch, fields):
    from dvflow.airflow.connections import Warehouse

    monkeypatch.setenv("AIRFLOW_CONN_MISTYPED", json.dumps(fields))
    with pytest.raises(UsageError) as refusal:
        Warehouse(conn_id="mistyped").address()
    assert "Front7" not in "".join(traceback.format_exception(refusal.value))


def test_an_address_is_not_taken_for_the_name_of_an_airflow_connection():
    from dvflow.airflow.connections import Warehouse

    with pytest.raises(UsageError, match="db=") as refusal:
        Warehouse(conn_id="postgresql://me:Front7Back9@127.0.0.1/shop")
    assert "Front7" not in str(refusal.value)
