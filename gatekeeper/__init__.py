"""A release gate for LLM products."""

__version__ = "0.1.0"
