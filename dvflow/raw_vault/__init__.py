"""Staging views, and the loaders of hubs, links and satellites."""
