"""Makes names, and reads what a column's name says about it. The words that it knows are English."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

_NAME_LENGTH = 24  # it is part of longer names, which engines limit
_IRREGULAR = {
    "people": "person",
    "children": "child",
    "series": "series",
    "species": "species",
    "news": "news",
    "movies": "movie",
    "indices": "index",
    "analyses": "analysis",
    "caches": "cache",
}
_PLURAL_ENDINGS = (
    (r"(?<=[^aeiou])ies$", "y"),
    (r"(ss|x|ch|sh|status|bus|alias|campus)es$", r"\1"),
    (r"(?<=\w[^sui\d_])s$|(?<=sku)s$", ""),
)
_KEY_ENDING = re.compile(
    r"(?:^|_)(?:id|key|no|nr|nbr|num|number|code|cd|ref|pk|fk|sk|uuid|guid)$|(?<=[a-z]{3})(?:key|number|code)$"
    r"|(?<=[a-z]{3})(?<!pa|al|qu|br|ap|ol|gr|vo)id$"  # userid, but not unpaid, valid, liquid or hybrid
)
_KEY_WORD = re.compile(r"(^|_)(sku|symbol|ticker|isbn|isin|ean|upc|gtin|slug|username)$|^(id|pk|fk)_")
_SEQUENCE = re.compile(r"(^|_)(line|seq|sequence|pos|position)_?(no|nr|nbr|num|number)?$|(^|_)item_?(no|num|number)$")
_FREE_TEXT = re.compile(r"(^|_)(comment|desc|description|note|remark|text|message|summary|body|address|street)s?$")
_LABEL = re.compile(r"(name|title|label)$")
MONEY = re.compile(r"(price|amount|cost|balance|credit|debit|revenue|salary)s?$|(^|_)(total|amt|fee|tax|discount)$")
_MEASURE = re.compile(
    r"(qty|quantity|weight|height|width|length|volume|duration|score)$"
    r"|(^|_)(count|size|age|stock|units|value|rate|pct|percent|sum)$|^(num|number_of|count|total|qty)_"
)
# Figures that nobody calculates with, and that may start with a zero in the next delivery.
CODE = re.compile(r"(^|_)(zip|zipcode|postcode|postal|phone|mobile|tel|fax|iban|ssn|ip)(_|$)")
TIME = re.compile(r"(^|_)(at|on|ts|ms|dt|day|dob|created|updated|modified)$|date|time|epoch")
# Names of columns that say when a row was true, the likeliest first, and of those that say something else.
_WHEN_TRUE = (
    "committed|commit_t|applied|updat|modif|chang|snapshot|as_of",
    "effective|valid|(^|_)load|ingest|extract|sync",
    "creat|insert",
)
_NOT_WHEN_TRUE = re.compile("(^|_)(until|to|end|expir[a-z]*|due|birth[a-z]*|born|dob)(_|$)")


def identifier(text: str, otherwise: str) -> str:
    """Return a short lower-case name made of the words in `text`, or `otherwise` if it has none."""
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z][a-z0-9]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unaccented).lower())
    while len(words) > 1 and len("_".join(words)) > _NAME_LENGTH:
        words.pop()
    return "_".join(words)[:_NAME_LENGTH] or otherwise


def unused(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def singular(name: str) -> str:
    start, gap, word = name.rpartition("_")
    if word in _IRREGULAR:
        return start + gap + _IRREGULAR[word]
    for ending, replacement in _PLURAL_ENDINGS:
        if re.search(ending, word):
            return start + gap + re.sub(ending, replacement, word)
    return name


def without_prefix(name: str) -> str:
    """Drop the initials that some schemas put before each column of a table, as in `c_name`."""
    return re.sub(r"^(?!id_)[a-z]{1,2}_(?=[a-z]{3})", "", name.lstrip("_"))


def subject(name: str) -> str:
    """Return what a key's name says that it identifies: `customer` for `customer_id`, and nothing for `id`."""
    return re.sub("^(id|pk|fk)_", "", _KEY_ENDING.sub("", without_prefix(name)))


def is_about(name: str, entity: str) -> bool:
    """Whether a column's name ends with the entity or a short form of it, as `ship_to_cust_id` does for `customer`."""
    words = singular(subject(name)).split("_")
    endings = ["".join(words[start:]) for start in range(len(words))]
    # Exports put their system or layer first, as in crm_customers.
    forms = {entity.replace("_", ""), entity.partition("_")[2].replace("_", "")} - {""}
    if forms.intersection(endings):
        return True
    return is_key_name(name) and len(words[-1]) >= 3 and "_" not in entity and entity.startswith(words[-1])


def is_key_name(name: str) -> bool:
    return bool(_KEY_ENDING.search(name) or _KEY_WORD.search(name)) and not CODE.search(name)


def is_sequence_name(name: str) -> bool:
    return bool(_SEQUENCE.search(name))


def is_label_name(name: str) -> bool:
    return bool(_LABEL.search(name))


def is_free_text_name(name: str) -> bool:
    return bool(_FREE_TEXT.search(name))


def is_measure_name(name: str) -> bool:
    return bool(MONEY.search(name) or _MEASURE.search(name)) and not is_key_name(name)


def when_true_rank(name: str) -> int | None:
    """Return 0 for the name of a time of change, more for a less likely one, and None for any other name."""
    if _NOT_WHEN_TRUE.search(name):
        return None
    return next((rank for rank, pattern in enumerate(_WHEN_TRUE) if re.search(pattern, name)), None)
