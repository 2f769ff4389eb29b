"""What stops a command before it has a verdict. The command line prints the message and exits with 1."""


class CannotCheck(Exception):
    """The message names the cause and, where there is one, the fix."""


class BadInput(CannotCheck):
    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")


class ModelUnavailable(CannotCheck):
    """A model that no retry will bring back: a refused key, an empty quota, an endpoint that is down."""


def foreseen(error: BaseException) -> str | None:
    """The cause to give the user. None for a fault of Gatekeeper's own, which needs its traceback."""
    if isinstance(error, CannotCheck | OSError):
        return str(error)
    return "There is not enough memory for these files." if isinstance(error, MemoryError) else None
