"""From a unit to its SQL statements, through the templates in `sql/`."""
