"""Names that are not in the same place in every Airflow release that dvflow supports."""

from typing import Any

try:
    from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
except ImportError:  # Airflow 3.1 has them only in their old place, which later releases warn about.
    from airflow.exceptions import AirflowFailException, AirflowSkipException  # type: ignore[no-redef]

__all__ = ["AirflowFailException", "AirflowSkipException", "timetable_setting"]


def timetable_setting(timetable: object, name: str) -> Any:
    """Return a timetable's setting, or None if it has none of that name. In Airflow 3.1 the names are private."""
    return getattr(timetable, name, None) or getattr(timetable, f"_{name}", None)
