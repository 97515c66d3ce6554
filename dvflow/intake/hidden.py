"""Tells the files that tools leave beside the data, which are never deliveries."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

_HIDDEN_FILE = re.compile(
    r"\..*"
    r"|~\$.*"  # the lock of an open Office document
    r"|.*\.crc|.*\._COPYING_|.*_\$folder\$"  # Hadoop's checksum, unfinished copy and stand-in for a folder
    r"|_SUCCESS|_(?:common_)?metadata"  # Spark
    r"|_(?:started|committed)_[^.]*",  # Databricks
    re.DOTALL,
)
# Writers keep unfinished files and their own records in these.
_HIDDEN_FOLDER = re.compile(r"\..*|_temporary|__magic.*|_spark_metadata|_delta_log|lost\+found", re.DOTALL)


def is_hidden_name(name: str) -> bool:
    return _HIDDEN_FILE.fullmatch(name) is not None


def is_hidden_file(path: str, pattern: str) -> bool:
    folder, _, name = path.rpartition("/")
    return is_hidden_name(name) or is_hidden_folder(folder, pattern)


def is_hidden_folder(path: str, pattern: str) -> bool:
    """Tell whether a wildcard has led into a hidden folder. One that the pattern asks for by name is not hidden."""
    asked_for = [part for part in pattern.split("/") if not part.startswith(("*", "?", "["))]
    for name in path.split("/"):
        if _HIDDEN_FOLDER.fullmatch(name) and not any(fnmatchcase(name, part) for part in asked_for):
            return True
    return False
