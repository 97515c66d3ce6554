"""Data Vault loads for Airflow and Dagster, from one manifest."""

from dvflow.errors import DvflowError, ManifestError, TransientError
from dvflow.project import Project
from dvflow.version import __version__

__all__ = ["DvflowError", "ManifestError", "Project", "TransientError", "__version__"]
