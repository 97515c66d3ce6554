"""Registers dvflow with Airflow, which asks before it can itself be imported."""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    def modules(*names: str) -> list[dict[str, Any]]:
        return [{"integration-name": "dvflow", "python-modules": [f"dvflow.airflow.{name}" for name in names]}]

    return {
        "package-name": "dvflow",
        "name": "dvflow",
        "description": "Data Vault loads from one manifest",
        "operators": modules("operators"),
        "sensors": modules("sensors"),
        "triggers": modules("triggers"),
    }
