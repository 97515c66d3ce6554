"""Brings the warehouse in line with the manifest, and refuses an edit that would change the meaning of stored rows."""
