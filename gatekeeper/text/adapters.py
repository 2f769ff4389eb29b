"""Reading and writing dataclasses as JSON."""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import TypeAdapter


@cache
def adapter(kind: Any) -> "TypeAdapter[Any]":
    """Making one takes up to a few hundredths of a second."""
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
