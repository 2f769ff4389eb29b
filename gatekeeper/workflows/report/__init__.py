"""`gatekeeper report`: stored runs or answer files in, one comparison out."""

from gatekeeper.workflows.report.compare import compare

__all__ = ["compare"]
