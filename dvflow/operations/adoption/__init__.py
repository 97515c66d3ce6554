"""Takes over the tables of a vault that another tool has loaded."""
