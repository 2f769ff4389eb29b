"""Scoring a structured answer field by field."""

from gatekeeper.criteria.fields.criterion import Fields

__all__ = ["Fields"]
