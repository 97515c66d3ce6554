"""Ratios, each from alternating runs on one machine. docs/performance.md has the current figures."""
