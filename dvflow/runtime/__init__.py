"""Runs units against an engine. The CLI, Airflow and Dagster all come through here."""
