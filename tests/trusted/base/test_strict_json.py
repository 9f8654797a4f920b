"""JSON is parsed exactly, in any Unicode encoding."""

import pytest

from exactnets import BadInput
from exactnets.trusted.base.strict_json import decode_json_bytes, parse_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("prefix", ["", "\N{BYTE ORDER MARK}"])
def test_a_byte_order_mark_is_ignored(encoding, prefix):
    text = prefix + '{"a": [1, 0.10]}'
    assert parse_json(text, "f") == {"a": [1, "0.10"]}
    assert parse_json(decode_json_bytes(text.encode(encoding), "f"), "f") == {"a": [1, "0.10"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\N{BYTE ORDER MARK} ", "f: expected JSON, but it is empty"),
        ('{"a": 1, "a": 2}', "f: the key 'a' is repeated"),
        ("[NaN]", "f: NaN is not a number"),
        ("[1,\n", "f: line 2, column 1: not JSON"),
    ],
)
def test_invalid_json_is_rejected_with_its_location(text, message):
    with pytest.raises(BadInput, match=message):
        parse_json(text, "f")
