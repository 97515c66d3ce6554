__version__ = "0.3.0"
"""The installed release of dvflow, as text."""
