import pytest

from dvflow.decoding import decode_or_refuse
from dvflow.erasure.key_list import read_keys
from dvflow.errors import UsageError
from dvflow.model.entities import Hub

SINGLE, COMPOSITE = Hub("customer", ("customer_id",)), Hub("account", ("bank", "number"))


def decoded(data):
    return decode_or_refuse(data, "the list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_line_is_one_key(encoding):
    text = decoded('Customer ID\r\nZoë\r\n\r\n"Lee, Al"\rLee, Bo\t'.encode(encoding))
    assert read_keys(text, SINGLE) == {2: ("Zoë",), 4: ("Lee, Al",), 5: ("Lee, Bo",)}


def test_the_parts_of_a_composite_key():
    keys = read_keys('a,1\na\t2\na;3\n"a,b",4\n,5\n;\n', COMPOSITE)
    assert list(keys.values()) == [("a", "1"), ("a", "2"), ("a", "3"), ("a,b", "4"), (None, "5")]


def test_a_header_gives_the_order_of_the_parts():
    assert read_keys("Number,Bank,\n1,a,\n", COMPOSITE) == {2: ("a", "1")}


def test_a_header_below_a_title_is_refused_since_it_may_give_another_order():
    with pytest.raises(UsageError, match="Line 2 names the key's columns"):
        read_keys("To erase,\nNumber,Bank\n1,2\n", COMPOSITE)


@pytest.mark.parametrize("data", [b"", b"secret", b"secret,1;2", b"secret,1,2", b"-1,-1", b"secret\xeb,1", b"s\0,\0"])
def test_a_list_in_doubt_is_refused_without_quoting_it(data):
    with pytest.raises(UsageError) as refusal:
        read_keys(decoded(data), COMPOSITE)
    assert "secret" not in str(refusal.value)
