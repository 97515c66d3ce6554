"""Names that are not in the same place in every Airflow release that dvflow supports."""

from typing import Any

import airflow

try:
    from airflow.sdk.configuration import conf
    from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
    from airflow.sdk.observability.stats import Stats
except ImportError:  # Airflow 3.1 has them only in their old places, which later releases warn about.
    from airflow.configuration import conf
    from airflow.exceptions import AirflowFailException, AirflowSkipException  # type: ignore[no-redef]
    from airflow.stats import Stats

__all__ = ["IS_AIRFLOW_3_1", "AirflowFailException", "AirflowSkipException", "Stats", "conf", "timetable_setting"]

IS_AIRFLOW_3_1 = airflow.__version__.startswith("3.1.")


def timetable_setting(timetable: object, name: str) -> Any:
    """Return a timetable's setting, or None if it has none of that name. In Airflow 3.1 the names are private."""
    return getattr(timetable, name, None) or getattr(timetable, f"_{name}", None)
