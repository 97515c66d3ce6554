"""Gives a sample's columns their types, and proposes the `read` settings that their values need."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from dvflow.errors import HeldError
from dvflow.intake.contents import literal
from dvflow.intake.timestamps import timestamp_in_name
from dvflow.model.columns import INTEGER, TEXT, TIMESTAMP
from dvflow.scaffold import naming
from dvflow.scaffold.sample import Sample, SampleColumn, Setting, listed
from dvflow.scaffold.value_fits import DATE_ORDERS, DECIMAL_MARKS, FIRST_YEAR, NULL_WORDS, Fit, fit_of, unmarked
from dvflow.sqlgen.unreadable import MARK_START

# In a text column these may be values, such as Namibia's code.
_DOUBTFUL_WORDS = ("NA", "None", "-", "nan")
_CERTAIN_WORDS = ("\\N", "#N/A")
_SPREADSHEET_DAYS = range(25_000, 55_000)  # about 1970 to 2050
_NAMES = "the files' names"


def propose_types(sample: Sample) -> None:
    fits = {column: _fit(sample, column) for column in sample.columns if column.type == TEXT}
    for column in _settle_null_words(sample, fits):
        fits[column] = Fit()
    for column, fit in fits.items():
        column.type = fit.type
        if fit.nearly and not naming.is_key_name(column.name):
            sample.doubts.append(f"{column.name} is text, since {fit.misfits:,} of its values are not {fit.nearly}.")
    if not sample.is_table:
        _settle_epoch(sample, fits)
        _settle_decimal_mark(sample, {one: fit for one, fit in fits.items() if fit.conventions and not one.is_time})
        dates = {column.name: fit for column, fit in fits.items() if fit.conventions and column.is_time}
        _settle_dates(sample, dates)


def note_suspect_values(sample: Sample) -> None:
    """Name what spreadsheets and data frames do to exports, and no setting mends. The sample must be measured."""
    for column in sample.own_columns:
        if column.type.is_numeric and naming.TIME.search(column.name) and _are_spreadsheet_days(sample, column):
            sample.doubts.append(f"{column.name} may be a spreadsheet's count of days. If so, export it as dates.")
        if naming.is_key_name(column.name) and column.type.name in ("decimal", "float") and not column.span:
            sample.doubts.append(f"{column.name} is named like a key but has decimals, so it is not used as one.")
    first = sample.columns[0]
    if sample.row(f"SELECT bool_or(regexp_full_match({first.sql}, '(?i)(grand )?totals?:?')) FROM {sample.table}")[0]:
        sample.doubts.append("One row looks like a total, and would load like any other. Filter it out with 'where'.")


def _are_spreadsheet_days(sample: Sample, column: SampleColumn) -> bool:
    """A time of day is the fraction, after either decimal mark."""
    days = f"TRY_CAST(replace({column.sql}, ',', '.') AS DOUBLE)"
    ends = sample.row(f"SELECT min({days}), max({days}) FROM {sample.table}")
    return all(_SPREADSHEET_DAYS.start <= (end or 0) < _SPREADSHEET_DAYS.stop for end in ends)


def _fit(sample: Sample, column: SampleColumn) -> Fit:
    """A column keeps its stored type, unless that hides an integer, a time or a document."""
    stored = column.stored
    is_whole = stored is not None and stored.is_numeric and stored.name != "float" and not stored.scale
    if stored and stored != TEXT and not is_whole:
        return Fit(stored)
    fit = fit_of(sample, column)
    if stored and is_whole:  # Snowflake declares its integers as decimals
        is_too_large = stored != INTEGER and sample.row(f"SELECT max(length({column.sql})) > 18 FROM {sample.table}")[0]
        return Fit(stored if is_too_large else INTEGER, epoch=fit.epoch)
    if stored == TEXT and fit.type.name not in ("date", "timestamp", "json"):
        return Fit()
    if (sample.is_table or "path" in column.options) and not fit.is_plain:
        return Fit()  # other spellings are read only in a file's own columns
    return fit


def _settle_null_words(sample: Sample, fits: Mapping[SampleColumn, Fit]) -> set[SampleColumn]:
    """Take a word for NULL if it stands among numbers or dates. Return the columns that a word keeps as text."""
    holders: dict[str, list[SampleColumn]] = {}
    for column in (column for column in fits if column.stored in (None, TEXT)):
        words = f"SELECT DISTINCT {unmarked(column.sql)} AS word FROM {sample.table}"
        found = f"FROM ({words}) WHERE word IN ({', '.join(map(literal, NULL_WORDS))}) ORDER BY 1"
        for (word,) in sample.db.execute(found).fetchall():
            holders.setdefault(word, []).append(column)
    taken: list[str] = []
    kept_as_text = set()
    for word, columns in holders.items():
        typed = [column for column in columns if fits[column].type != TEXT]
        may_be_a_value = word in _DOUBTFUL_WORDS and len(typed) < len(columns)
        if not sample.is_table and not may_be_a_value and (typed or word in _CERTAIN_WORDS):
            taken.append(word)
            continue
        kept_as_text.update(columns)
        if not sample.is_table and (typed or word not in _DOUBTFUL_WORDS):
            sample.doubts.append(
                f"{word} stays text in {listed(columns)}. If it means NULL, start again with --read null_values={word}"
            )
    if taken:
        why = "These words stand where a value is missing. They will be NULL in every column."
        sample.read["null_values"] = Setting([*sample.reading.null_values, *taken], why, is_guess=True)
        for column in {column for word in taken for column in holders[word]}:
            is_word = f"{unmarked(column.sql)} IN ({', '.join(map(literal, taken))})"
            sample.db.execute(f"UPDATE {sample.table} SET {column.sql} = NULL WHERE {is_word}")
    _note_unreadable(sample)
    return kept_as_text


def _note_unreadable(sample: Sample) -> None:
    has_mark = " OR ".join(f"starts_with({column.sql}, '{MARK_START}')" for column in sample.columns)
    if count := sample.row(f"SELECT count_if({has_mark}) FROM {sample.table}")[0]:
        sample.doubts.append(f"{count:,} of the rows have a value such as #REF! or a bare NaN, and will be trapped.")


def _settle_epoch(sample: Sample, fits: Mapping[SampleColumn, Fit]) -> None:
    """A source has one unit. A column in another stays a number."""
    for column, fit in fits.items():
        if fit.epoch:
            why = f"The numbers in {column.name} look like {fit.epoch} since 1970."
            if sample.read.setdefault("epoch", Setting(fit.epoch, why, is_guess=True)).value == fit.epoch:
                column.type = TIMESTAMP


def _settle_decimal_mark(sample: Sample, fits: Mapping[SampleColumn, Fit]) -> None:
    if not fits or sample.reading.decimal_mark:
        return
    marks = _common(DECIMAL_MARKS, fits.values())
    doubtful = [column for column, fit in fits.items() if fit.depends]
    are_plain = all(fit.is_plain for fit in fits.values())
    if len(marks) == 1 and (doubtful or not are_plain):
        sample.read["decimal_mark"] = Setting(marks[0], "Some of the numbers can be read in no other way.")
        for column, fit in fits.items():
            column.type = fit.conventions[marks[0]]
    elif doubtful and marks and are_plain and not sample.suggests_decimal_comma:
        why = f"Numbers such as 1.234 in {listed(doubtful)} are taken for fractions. Write ',' if they are thousands."
        sample.read["decimal_mark"] = Setting(".", why, is_guess=True)
    elif doubtful:
        why = f"The mark in {listed(doubtful)} may start the decimals or separate thousands. Choose '.' or ','."
        sample.read["decimal_mark"] = Setting(".", why, is_open=True)


def _settle_dates(sample: Sample, fits: dict[str, Fit]) -> None:
    """One order serves both the values and the names of the files."""
    names = _fit_of_names(sample)
    if names and not names.is_plain:
        if _common(DATE_ORDERS, [names, *fits.values()]):
            fits[_NAMES] = names
        else:
            sample.doubts.append(
                "The dates in the files' names are in another order than the values. Rename the files."
            )
            names = None
    short = [name for name, fit in fits.items() if fit.has_short_years]
    if short and "first_year" not in sample.read:
        why = f"The years in {', '.join(short)} have two digits, and are taken to be {FIRST_YEAR} to {FIRST_YEAR + 99}."
        sample.read["first_year"] = Setting(FIRST_YEAR, why, is_guess=True)
    orders = _common(DATE_ORDERS, fits.values())
    doubtful = [name for name, fit in fits.items() if fit.depends]
    if fits and "date_order" not in sample.read:
        if doubtful and len(orders) != 1:
            choices = " or ".join(orders or DATE_ORDERS[:2])
            why = f"The dates in {', '.join(doubtful)} can be read in more than one order. Choose {choices}."
            sample.read["date_order"] = Setting((orders or DATE_ORDERS)[0], why, is_open=True)
        elif len(orders) == 1:
            sample.read["date_order"] = Setting(orders[0], "Some of the dates can be read in no other order.")
        elif orders and (short or _NAMES in fits):
            why = "These dates need an order to be stated, but read the same in either."
            sample.read["date_order"] = Setting(orders[0], why, is_guess=True)
    if names:
        sample.is_dated = True
        if "parts" not in sample.settings:
            sample.file_times = _times_in_names(sample, (orders or DATE_ORDERS)[0], FIRST_YEAR)


def _fit_of_names(sample: Sample) -> Fit | None:
    """Return how the dates in the files' names can be read, or None if a name has none."""
    if _times_in_names(sample, None, None):
        return Fit(TIMESTAMP)
    orders = [sample.reading.date_order] if sample.reading.date_order else DATE_ORDERS
    times = {order: tuple(found) for order in orders if (found := _times_in_names(sample, order, FIRST_YEAR))}
    if not times:
        return None
    has_short_years = not _times_in_names(sample, next(iter(times)), None)
    return Fit(TIMESTAMP, dict.fromkeys(times, TIMESTAMP), len(set(times.values())) > 1, False, has_short_years)


def _times_in_names(sample: Sample, order: Any, first_year: int | None) -> list[datetime]:
    reading = replace(sample.reading, date_order=order, first_year=sample.reading.first_year or first_year)
    try:
        return [timestamp_in_name(name, reading=reading) for name in sample.file_names]
    except HeldError:
        return []


def _common(conventions: tuple[str, ...], fits: Collection[Fit]) -> list[str]:
    return [one for one in conventions if all(one in fit.conventions for fit in fits)]
