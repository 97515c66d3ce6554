"""The one transaction in which any loader takes deliveries: the lock, the claim, the retry and the ledger entry."""
