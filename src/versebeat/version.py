"""The version, apart from the exports, so that any package may import it."""

__version__ = "0.3.0"
