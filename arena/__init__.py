"""Arena: a harness for bot competitions."""

__version__ = "1.0.0"
