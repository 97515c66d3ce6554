"""Rules, which derive hubs, links and satellites from the vault. They load as any source does."""
