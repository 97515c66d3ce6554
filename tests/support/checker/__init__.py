"""Holds dvflow's statements to rules of Snowflake's manual that the stand-in does not enforce. See CONTRIBUTING.md."""
