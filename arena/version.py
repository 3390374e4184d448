"""The release's number."""

__version__ = "1.1.0"
