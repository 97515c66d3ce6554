"""Proposes how a source is delivered: when its rows were true, how its table is filled, and what absence means."""

from __future__ import annotations

from itertools import pairwise

from dvflow.scaffold import naming
from dvflow.scaffold.keys import time_of_change
from dvflow.scaffold.sample import Sample, Setting, listed, names_of

_KEYS_KEPT = 0.75
_ROWS_UNCHANGED = 0.5


def propose_delivery(sample: Sample) -> None:
    """Leave alone what is already set for a replication tool."""
    if sample.is_table:
        _propose_for_table(sample)
    else:
        _propose_for_files(sample)
    settings = sample.settings
    is_upserted = "landing" in settings and settings["landing"].value == "upsert"
    if is_upserted or "deleted_when" in settings:
        settings["key"] = Setting(names_of(sample.key))
    if "deleted_when" not in settings:
        what = "a row that has left the table is deleted" if is_upserted else "every delivery lists every key"
        settings.setdefault("delivery", Setting("delta", f"Write full if {what}."))


def can_upsert(sample: Sample) -> bool:
    return sample.dialect is not None and sample.dialect.capabilities.derived and sample.is_key_unique


def _propose_for_files(sample: Sample) -> None:
    time = time_of_change(sample)
    if sample.versioned_by and not sample.tool:
        why = f"A file has several rows for one {listed(sample.key)}, and this column tells them apart."
        sample.settings["applied_timestamp"] = Setting({"column": sample.versioned_by[0].name}, why, is_guess=True)
    elif sample.is_dated:
        why = "The date in a file's path says when its rows were true."
        sample.settings.setdefault("applied_timestamp", Setting("filename", why))
    elif time and naming.when_true_rank(time.name) == 0:
        why = f"Not every file has a date in its name, so {time.name} is taken to say when a row was true."
        sample.settings.setdefault("applied_timestamp", Setting({"column": time.name}, why, is_guess=True))
    why = (
        "Not every file has a date in its name, so its rows count as true from when it was last modified."
        " A copy or a download changes that time. Prefer filename, or {column: NAME}."
    )
    applied = sample.settings.setdefault("applied_timestamp", Setting("modified", why, is_guess=True))
    if applied.value != "filename":
        sample.settings.pop("parts", None)  # only a date tells which parts belong together
    if applied.value == "filename" and not sample.tool and _are_snapshots(sample):
        why = "Each file repeats most rows of the one before, so a key that a file lacks counts as deleted."
        sample.settings["delivery"] = Setting("full", why, is_guess=True)


def _are_snapshots(sample: Sample) -> bool:
    """A file of changes would not send unchanged rows again."""
    times = sample.file_times
    if len(times) < 2 or len(set(times)) < len(times) or not sample.key or sample.is_partial:
        return False
    key = ", ".join(column.sql for column in sample.key)
    whole_row = ", ".join(column.sql for column in sample.columns if "optional" not in column.options)
    rows = f"SELECT hash({key}) AS key, hash({whole_row}) AS row FROM {sample.table} WHERE file ="
    for earlier, later in pairwise(sorted(range(len(times)), key=times.__getitem__)):
        count, kept, unchanged = sample.row(
            f"WITH later AS ({rows} {later}) SELECT count(*), count_if(key IN (SELECT key FROM later)),"
            f" count_if(row IN (SELECT row FROM later)) FROM ({rows} {earlier})"
        )
        if count < 2 or kept < _KEYS_KEPT * count or unchanged < _ROWS_UNCHANGED * count:
            return False
    return True


def _propose_for_table(sample: Sample) -> None:
    time = time_of_change(sample)
    if sample.versioned_by and not sample.tool:
        time = sample.versioned_by[0]
    if sample.versioned_by:
        why = f"The table has several rows for one {listed(sample.key)}, so changes seem to be appended."
        landing = Setting("append_only", why, is_guess=True)
    elif can_upsert(sample):
        why = "The table has one row for each key, so it seems to be updated in place. If not, write append_only."
        landing = Setting("upsert", why, is_guess=True)
    else:
        landing = Setting("overwrite", "Each run reads the whole table. If it only grows, write append_only.", True)
    sample.settings.setdefault("landing", landing)
    if time:
        applied = Setting({"column": time.name}, f"{time.name} is taken to say when a row was true.", is_guess=True)
    else:
        applied = Setting("read", "No column says when a row changed, so it counts from when dvflow reads it.", True)
    sample.settings.setdefault("applied_timestamp", applied)
