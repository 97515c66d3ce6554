"""A source of customers whose data a program hands over."""

from tests.support.lab import CUSTOMERS, FULL_CUSTOMERS


def _pushed(manifest):
    return manifest.replace("files: customers/*", "pushed: true").replace("    applied_timestamp: filename\n", "")


PUSHED = _pushed(CUSTOMERS)
FULL_PUSHED = _pushed(FULL_CUSTOMERS)
