"""A row's fingerprint has the text of its JSON values, and Snowflake promises no order for the keys in that text."""

from __future__ import annotations

import json

from dvflow.engines.base import Engine
from dvflow.engines.snowflake.column_types import text_of
from dvflow.errors import DvflowError

_SPELLINGS = (
    '{"b":1,"aa":{"z":[{"y":1,"x":2}],"c":null},"a":"t","B":true}',
    '{"B":true,"a":"t","b":1,"aa":{"c":null,"z":[{"x":2,"y":1}]}}',
)


def check_key_order(engine: Engine) -> None:
    """Raises an error unless the keys come out sorted, however they were written, as in the manual's examples."""
    texts = [text_of(f"PARSE_JSON({engine.dialect.literal(spelling)})", "VARIANT") for spelling in _SPELLINGS]
    (found,) = engine.rows(f"SELECT {', '.join(texts)}")
    if set(found) != {json.dumps(json.loads(_SPELLINGS[0]), sort_keys=True, separators=(",", ":"))}:
        raise DvflowError(
            "TO_JSON does not sort the keys of an object here, so a table's rows with JSON objects could land again",
            "Read such a table through a view that leaves those columns out or takes their members, and report this.",
        )
