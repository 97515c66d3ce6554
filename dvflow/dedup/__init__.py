"""Dedup entries: a view that shows each key of a raw table once, and the tables that keep it cheap to read."""
