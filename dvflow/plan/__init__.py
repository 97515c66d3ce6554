"""Load units, their derived dependencies and their selection: plain data."""
