"""A run's connection, its options and its results."""

from dvflow.session.options import RunOptions
from dvflow.session.results import Held, RunResult, UnitResult
from dvflow.session.session import Session, Survey, new_load_id

__all__ = ["Held", "RunOptions", "RunResult", "Session", "Survey", "UnitResult", "new_load_id"]
