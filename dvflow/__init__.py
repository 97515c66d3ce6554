"""Data Vault loads for Airflow and Dagster, from one manifest."""
