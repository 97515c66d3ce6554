"""The parts from which every feature builds its SQL: the base dialect, templates, hashing and table definitions."""
