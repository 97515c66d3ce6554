"""Marts: PITs, bridges and activity tables. They only rearrange the vault, and so may be rewritten."""
