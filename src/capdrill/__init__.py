"""Drills real coding-agent CLIs offline and emits a capability matrix."""

__version__ = "0.1.0"
