"""The vault on real Apache Spark, which starts with ANSI mode off and reports no count for an INSERT."""

import hashlib

import pytest

from dvflow.errors import UsageError
from dvflow.model.columns import TEXT, Column
from tests.support.lab import CUSTOMERS

pytestmark = [pytest.mark.engines("apache_spark"), pytest.mark.slow, pytest.mark.xdist_group("apache_spark")]


def test_files_load_in_any_order_with_their_rejects_counts_and_hashes(lab, caplog):
    lab.manifest(CUSTOMERS.replace("decimal(8,2)", "decimal(18,8)"))
    header = "id,name,credit"
    lab.deliver(1, "a,Ann,0", "b,Bob,1", "c,Cy,lots", "d,Di,1", "d,Dee,1", header=header)
    lab.deliver(3, "a,Ann,0", header=header)
    first = {unit.id: unit for unit in lab.run().units}
    assert (first["land_customers"].rows_trapped, first["sat_profile"].rows_inserted) == (3, 2)
    stored = {bytes(digest) for (digest,) in lab.rows("SELECT dv_hashdiff FROM vault.vc_sat_profile")}
    assert stored == {hashlib.sha1(text).digest() for text in (b"Ann||0.00000000", b"Bob||1.00000000")}

    lab.deliver(2, "a,Anna,0", "b,Bob,1", header=header)
    lab.run()
    assert lab.history() == {"A": [(1, "Ann"), (2, "Anna"), (3, "Ann")], "B": [(1, "Bob")]}
    assert [record.name for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_client_that_is_newer_than_its_server_is_refused_with_the_one_to_install(lab, monkeypatch):
    with lab.connection() as engine:
        client = engine._spark.client
        ask = client.get_config_dict
        monkeypatch.setattr(client, "get_config_dict", lambda *keys: ask(*keys, "spark.sql.ofALaterRelease"))
        with pytest.raises(UsageError, match=r"pip install 'pyspark-client==4\.\d\.\*'"):
            engine.upload("rows", [Column("id", TEXT)], "SELECT 'a' AS id")
