"""Finds each unit's handler, deploys the unit and runs it. The CLI, Airflow and Dagster all come through here."""
