"""How long work says how far it is. The command line draws it; a workflow only counts."""

from typing import Protocol


class Progress(Protocol):
    def start(self, label: str, total: int) -> None:
        """Begin a stage, and end the one before."""

    def advance(self, steps: int = 1) -> None: ...

    def say(self, message: str) -> None: ...


class Silent:
    def start(self, label: str, total: int) -> None:
        pass

    def advance(self, steps: int = 1) -> None:
        pass

    def say(self, message: str) -> None:
        pass
