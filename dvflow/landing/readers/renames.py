"""A row's fingerprint has its columns' names in it. So after a rename, an appended table's old rows would look new."""

from __future__ import annotations

from dvflow.intake.header import declared_columns
from dvflow.model.source import Source


def earlier_names(source: Source, before: list[str], now: list[str]) -> dict[str, str]:
    """By its new name, the old name of each column that may have been renamed. It is empty if there was none.

    A wrong guess does no harm, since it only counts for the rows whose values then give a fingerprint that was seen.
    """
    kept = set(map(str.casefold, before)) & set(map(str.casefold, now))
    gone = [name for name in before if name.casefold() not in kept]
    new = [name for name in now if name.casefold() not in kept]
    if source.ingest and source.ingest.method == "external_table":
        # Its columns are views of each file's record, so a new one has values in the old rows too.
        return dict.fromkeys(new, "") if before else {}
    was_declared_as = dict(zip(declared_columns(gone, source), gone, strict=True))
    renamed = {}
    for name, column in zip(new, declared_columns(new, source), strict=True):
        position = now.index(name)
        if column and column in was_declared_as:
            renamed[name] = was_declared_as[column]
        elif position < len(before) and before[position] in gone:
            renamed[name] = before[position]
    return renamed
