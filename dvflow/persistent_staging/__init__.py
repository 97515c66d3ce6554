"""Staging families: a staging table that each load refills, and a persistent one that keeps every version."""
