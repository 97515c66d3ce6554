"""Registers dvflow as an Airflow provider.

Airflow calls this while it is still being imported, so it lies outside `dvflow.airflow`, which imports Airflow.
"""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    def modules(*names: str) -> list[dict[str, Any]]:
        return [{"integration-name": "dvflow", "python-modules": [f"dvflow.airflow.{name}" for name in names]}]

    return {
        "package-name": "dvflow",
        "name": "dvflow",
        "description": "Data Vault loads from one manifest",
        "operators": modules("operators", "checking"),
        "sensors": modules("sensors"),
        "triggers": modules("triggers"),
    }
