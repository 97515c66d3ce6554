import pytest

from tests.support import snowflake_shim


@pytest.fixture
def account(lab):
    found = snowflake_shim.account(lab.db.rpartition("=")[2])
    yield found
    assert found.ddl_in_transaction == []
