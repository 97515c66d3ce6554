"""The frozen entities that a valid manifest resolves to, and the names of their tables and columns."""
