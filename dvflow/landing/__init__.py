"""Turns the files and rows that a source sends into numbered deliveries, and looks after those that go wrong."""
