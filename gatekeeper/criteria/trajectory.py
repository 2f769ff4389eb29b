"""The tools that were called, against the calls that were expected."""

from collections import deque
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import Field

from gatekeeper.config.kinds import ComputedCriterion, Measure
from gatekeeper.domain.rows import Answer, Case, Missing, ToolCall
from gatekeeper.errors import CannotCheck
from gatekeeper.text.json_difference import Difference, first_difference, quoted
from gatekeeper.text.spelling import is_slip
from gatekeeper.text.strings import listed

NOTHING_EXPECTED = Missing("the case has no `expected_calls`; write [] where no call is expected")
NO_CALLS = Missing("the answer does not say which tools it called; give its `messages`, or `tool_calls: []` for none")
NO_ARGUMENTS = Missing("a call's arguments were not recorded; give them, or set `arguments: ignore`")

Fits = Callable[[ToolCall, ToolCall], bool]
"""Whether an expected call is met by one that was made."""


class Trajectory(ComputedCriterion):
    """The answer's tool calls match the case's `expected_calls`."""

    type: Literal["trajectory"]
    order: Literal["exact", "in_order", "any"] = Field(
        "any", description="`in_order` keeps the expected order, and `exact` also allows no other call in between."
    )
    extra: Literal["forbid", "allow"] = Field("forbid", description="What to do about calls that were not expected.")
    only: list[str] = Field([], description="Count only these tools, by name or pattern, such as `[book_*, refund]`.")
    arguments: Literal["exact", "subset", "ignore"] = Field(
        "exact", description="`subset` accepts more arguments than were expected, and `ignore` compares names alone."
    )

    def reads(self, case: Case, answer: Answer) -> object:
        return case.expected_calls, answer.tool_calls

    def why_idle(self, cases: list[Case]) -> str | None:
        expected = [call for case in cases if self.applies_to(case) for call in case.expected_calls or []]
        if expected and not self._kept(expected):
            names = listed(sorted({call.name for call in expected}))
            return f"its `only` fits no expected call. The expected tools are {names}"
        if not expected and self.extra == "allow":
            return "no case has `expected_calls`, and other calls are allowed"
        return super().why_idle(cases)

    def require_cases(self, cases: list[Case]) -> None:
        """A misspelt name beside a right one would leave that tool's calls unchecked."""
        super().require_cases(cases)
        expected = [call for case in cases for call in case.expected_calls or []]
        tools = {call.name for call in expected}
        left_out = sorted(tools - {call.name for call in self._kept(expected)})
        for name in self.only:
            meant = [tool for tool in left_out if _is_misspelt(name, tool)]
            if meant and not any(fnmatchcase(tool, name) for tool in tools):
                raise CannotCheck(
                    f"The criterion {self.name!r} has `{name}` in `only`, and no case expects such a call. "
                    f"Did you mean `{meant[0]}`? To ban a tool, use a `tool_not_called` contract."
                )

    def prepare(self, folder: Path, locale: str | None) -> Measure:
        return self._score

    def _score(self, case: Case, answer: Answer) -> float | Missing:
        if case.expected_calls is None:
            return NOTHING_EXPECTED
        if answer.tool_calls is None:
            return NO_CALLS
        expected, made = self._kept(case.expected_calls), self._kept(answer.tool_calls)
        if self._match(expected, made, self._fits):
            return 1.0
        unrecorded = any(call.arguments is None for call in made)
        return NO_ARGUMENTS if unrecorded and self._match(expected, made, self._might_fit) else 0.0

    def _match(self, expected: list[ToolCall], made: list[ToolCall], fits: Fits) -> bool:
        spare = len(made) - len(expected)
        if spare < 0 or (spare and self.extra == "forbid"):
            return False
        if self.order == "exact":
            return any(all(map(fits, expected, made[start:])) for start in range(spare + 1))
        rest = iter(made)
        if all(any(fits(wanted, call) for call in rest) for wanted in expected):
            return True
        return self.order == "any" and len(_pair_up(expected, made, fits)) == len(expected)

    def _kept(self, calls: list[ToolCall]) -> list[ToolCall]:
        return [call for call in calls if not self.only or any(fnmatchcase(call.name, name) for name in self.only)]

    def _fits(self, wanted: ToolCall, call: ToolCall) -> bool:
        if wanted.name != call.name:
            return False
        if self.arguments == "exact" and wanted.arguments and wanted.arguments != call.arguments:
            return False  # Far quicker than finding where they differ.
        return self._difference(wanted, call) is None

    def _might_fit(self, wanted: ToolCall, call: ToolCall) -> bool:
        return wanted.name == call.name if call.arguments is None else self._fits(wanted, call)

    def _difference(self, wanted: ToolCall, call: ToolCall) -> Difference | None:
        if self.arguments == "ignore" or wanted.arguments is None:
            return None
        given = {} if call.arguments is None else call.arguments
        return first_difference(wanted.arguments, given, more_keys=self.arguments == "subset")

    def explain(self, case: Case, answer: Answer, locale: str | None) -> str | None:
        if self._score(case, answer) != 0:
            return None
        expected, made = self._kept(case.expected_calls or []), self._kept(answer.tool_calls or [])
        if faults := list(self._faults(expected, made)):
            return "; ".join(faults[:3]) + (f"; and {len(faults) - 3:,} more" if len(faults) > 3 else "")
        wanted, given = (listed([call.name for call in calls], 12) for calls in (expected, made))
        if wanted == given:
            place = next(i for i, pair in enumerate(zip(expected, made, strict=False)) if not self._fits(*pair))
            wanted, given = _shown(expected[place]), _shown(made[place])
        return f"the order is wrong: it called {given}, and should have called {wanted}"

    def _faults(self, expected: list[ToolCall], made: list[ToolCall]) -> Iterator[str]:
        """Those that no other order would mend."""
        pairs = _pair_up(expected, made, self._fits)
        met = set(pairs.values())
        others = [call for place, call in enumerate(made) if place not in pairs]
        for wanted in (call for place, call in enumerate(expected) if place not in met):
            if near := next((call for call in others if call.name == wanted.name), None):
                others.remove(near)
                yield f"{wanted.name} was called with other arguments: {self._difference(wanted, near)}"
            else:
                yield f"{_shown(wanted)} was not called"
        if self.extra == "forbid":
            yield from (f"{_shown(call)} was not expected" for call in others)


def _shown(call: ToolCall) -> str:
    return f"{call.name}({quoted(call.arguments)})" if call.arguments else call.name


def _pair_up(expected: list[ToolCall], made: list[ToolCall], fits: Fits) -> dict[int, int]:
    """The most pairs that there can be, as the place of a call that was made to the place of the expected one.

    Taking the first call that fits is not enough: a loose expectation could use up the only call that a strict one has.
    So an expected call may take another's, if that one can move on to a third (an augmenting path).
    """
    options = [[place for place, call in enumerate(made) if fits(wanted, call)] for wanted in expected]
    pairs: dict[int, int] = {}
    seen: set[int] = set()  # Until the pairs change, a call that led nowhere need not be tried again.
    for start in range(len(expected)):
        waiting = deque[tuple[int, dict[int, int]]]([(start, {})])
        while waiting:
            wanted, moves = waiting.popleft()
            if (free := next((place for place in options[wanted] if place not in pairs), None)) is not None:
                pairs |= moves | {free: wanted}
                seen.clear()
                break
            waiting += [(pairs[place], moves | {place: wanted}) for place in options[wanted] if place not in seen]
            seen.update(options[wanted])
    return pairs


def _is_misspelt(name: str, tool: str) -> bool:
    """A pattern such as `bok_*` is set against the tool's first words."""
    if name.endswith("_*"):
        name, tool = name.removesuffix("_*"), "_".join(tool.split("_")[: name.count("_")])
    return is_slip(name.casefold(), tool.casefold())
