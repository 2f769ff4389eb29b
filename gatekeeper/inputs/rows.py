"""Reading cases, answers and anchors."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from gatekeeper.domain.rows import Answer, Case
from gatekeeper.errors import BadInput
from gatekeeper.inputs.cell_structure import structured
from gatekeeper.inputs.columns import Columns
from gatekeeper.inputs.further_keys import (
    add_results,
    add_retrieval_and_expectations,
    add_run,
    further_name,
    further_values,
)
from gatekeeper.inputs.messages import Transcript, calls_in, last_text
from gatekeeper.inputs.row_files import file_rows
from gatekeeper.inputs.row_keys import RowKeys, squash
from gatekeeper.inputs.row_values import (
    comparable,
    id_from_input,
    is_blank,
    read_amount,
    read_count,
    read_error,
    read_name,
    read_scores,
    read_segments,
    shown,
)
from gatekeeper.inputs.segments import unify_segments
from gatekeeper.inputs.tool_calls import read_tool_calls
from gatekeeper.inputs.tree import Source
from gatekeeper.limits import oversize
from gatekeeper.text.strict_json import TooDeep, plain
from gatekeeper.text.strings import as_text

Row = dict[str, Any]
T = TypeVar("T")

_SHARED = ("input", "reference", "segments", "metadata")
_MEASURES = frozenset({"repeat", "error", "tool_calls", "latency_s", "cost", "input_tokens", "output_tokens"})

_CASE = RowKeys("case_id", *_SHARED, loose=True)
_ANSWER = RowKeys("case_id", "output", "scores", *_SHARED, *_MEASURES, loose=True)
_RUN = RowKeys(*_ANSWER.known, "messages")
"""A run that stands in for the output is not kept a second time as metadata."""


def read_rows(source: Source, *more_keys: str) -> Iterator[tuple[int, Row]]:
    """Each row with its line. The keys of an answer, and `more_keys`, come under their proper names."""
    keys = RowKeys(*_ANSWER.known, *more_keys)
    return read_file(source, keys, lambda row, line: (line, plain(row)))


def read_cases(source: Source, columns: Mapping[str, str] | None = None) -> list[Case]:
    cases: dict[str, Case] = {}
    for case in read_file(source, _CASE, _case, columns):
        first = cases.setdefault(case.case_id, case)
        if first is not case:
            cause = f"the case {case.case_id!r} is also on line {first.line}"
            if _is_named_by_input(case):
                cause = f"{_same_input(case, first)} Remove one, or give each case a `case_id`."
            raise BadInput(source.name, case.line, cause)
    if not cases:
        raise BadInput(source.name, None, "there are no cases in it")
    unify_segments(cases.values())
    return list(cases.values())


def read_answers(source: Source, columns: Mapping[str, str] | None = None) -> list[Answer]:
    answers: dict[str | tuple[str, int], Answer] = {}
    for answer in read_file(source, _ANSWER, _stored_answer, columns):
        first = answers.setdefault((answer.case_id, answer.repeat) if answer.repeat else answer.case_id, answer)
        if first is not answer:
            hint = "Remove one, or give each its own `repeat`."
            cause = f"the case {answer.case_id!r} is also answered on line {first.line}. {hint}"
            if _is_named_by_input(answer):
                cause = f"{_same_input(answer, first)} Remove one, or give each its own `case_id` or `repeat`."
            raise BadInput(source.name, answer.line, cause)
    # In a file that records tool calls, a row without any made none. In other files nobody knows.
    if any(answer.tool_calls is not None for answer in answers.values()):
        for answer in answers.values():
            answer.tool_calls = answer.tool_calls or []
    unify_segments(answers.values())
    return list(answers.values())


def read_answer(row: Row) -> Answer:
    """One answer, from a row that is in no file of ours. Its `case_id` is empty when the row has none.

    Raises ValueError with the cause.
    """
    row = _with_messages(_ANSWER.normalise(row))
    return _answer(row, _case_id(row) if "case_id" in row else "")


def read_file(
    source: Source, keys: RowKeys, build: Callable[[Row, int], T], columns: Mapping[str, str] | None = None
) -> Iterator[T]:
    for line, row in file_rows(source, keys, Columns(columns, keys)):
        try:
            yield build(row if row.keys() <= keys.known else keys.normalise(row), line)
        except ValueError as error:
            raise BadInput(source.name, line, str(error)) from None


def _case(row: Row, line: int) -> Case:
    segments = read_segments(row.get("segments")) or {}
    metadata = row_metadata(row, _CASE)
    group = _group(row) if metadata else None
    if metadata and "reference" not in row and _is_question_and_answer(row):
        raise ValueError("`answer` can be the right answer or a product's. Rename it to `reference`, or remove it.")
    case = Case(_case_id(row), row_input(row), row_value(row, "reference"), segments, metadata, line, group)
    if metadata and (found := further_values(row)):
        add_retrieval_and_expectations(case, found)
    return case


def _is_question_and_answer(row: Row) -> bool:
    """In most data sets of this shape `answer` is the reference, and in those of ragas it is the output."""
    others = {key.lower(): value for key, value in row.items()}
    return "answer" in others and "question" in others and others["question"] == row.get("input")


def _stored_answer(row: Row, line: int) -> Answer:
    if "output" not in row:
        row = _with_messages(row)
    return _answer(row, _case_id(row), line)


def _with_messages(row: Row) -> Row:
    """ragas has a whole conversation as the input, and deepeval as `turns`. What began it is then the input."""
    if "output" in row:
        return row
    row = dict(row)
    if "messages" not in row and isinstance(structured(row.get("turns")), list):
        row["messages"] = row.pop("turns")
    elif "messages" not in row and "tool_calls" not in row and isinstance(structured(row.get("user_input")), list):
        row["messages"] = row.pop("user_input")
        row.pop("input", None)
    if "case_id" not in row and "input" not in row and not is_blank(row.get("messages")):
        asked = (step.text for step in Transcript(row["messages"]).steps if step.role == "user")
        row["input"] = row.get("scenario") or next(asked, "")
    return row


def _answer(row: Row, case_id: str, line: int | None = None) -> Answer:
    answer = Answer(case_id, line=line, input=row_value(row, "input"), reference=row_value(row, "reference"))
    if "segments" in row:
        answer.segments = read_segments(row["segments"])
    if "scores" in row:
        answer.scores = read_scores(row["scores"])
    try:
        if not _MEASURES.isdisjoint(row):
            _measures(row, answer)
        output = row_value(row, "output")
        if not row.keys() <= _ANSWER.known:
            answer.group = _group(row)
            output = _add_further_keys(row, answer, output)
        answer.metadata = row_metadata(row, _ANSWER if "output" in row else _RUN)
    except TooDeep as error:
        answer.error = f"the answer cannot be read: {error}"
        return answer
    if output is not None:
        text = as_text(output)
        if too_long := oversize(text):
            answer.error = too_long
        else:
            answer.output = text
    elif not answer.error and not answer.tool_calls:
        if "output" not in row:
            raise lacks_key("output", row)
        answer.error = "the output is null"
    return answer


def _add_further_keys(row: Row, answer: Answer, output: Any) -> Any:
    """Gives the output, which a run supplies where the row has none."""
    if found := further_values(row):
        add_retrieval_and_expectations(answer, found)
    if "messages" not in found or (output is not None and isinstance(found["messages"], int | float)):
        return output
    run = Transcript(found["messages"])
    if run.holds_the_answer(output):
        # One message of text may be the end of a longer run, and so does not show that no tool was called.
        if isinstance(found["messages"], list) or calls_in(run.steps):
            add_run(answer, run)
        if output is None:
            answer.error = answer.error or run.error
            return last_text(run.steps)
    elif output is None and not answer.tool_calls:
        answer.error = answer.error or run.error or "the assistant says and does nothing in the run"
    return output


def _measures(row: Row, answer: Answer) -> None:
    answer.repeat = read_count(row.get("repeat"), "repeat") or 0
    answer.latency_s = read_amount(row.get("latency_s"), "latency_s")
    answer.cost = read_amount(row.get("cost"), "cost")
    answer.input_tokens = read_count(row.get("input_tokens"), "input_tokens")
    answer.output_tokens = read_count(row.get("output_tokens"), "output_tokens")
    answer.error = read_error(row.get("error"))
    if "tool_calls" in row:
        given = structured(row["tool_calls"])
        answer.tool_calls = read_tool_calls(given)
        # deepeval writes null for calls that nobody recorded.
        if answer.tool_calls is None and "tools_called" not in row:
            answer.tool_calls = []
        elif answer.tool_calls:
            add_results(answer, given)


def _case_id(row: Row) -> str:
    if "case_id" not in row:
        question = row_input(row)
        if not as_text(question).strip():
            keys = ", ".join(list(row)[:12]) or "none"
            raise ValueError(f"the row has no `case_id`, and no `input` to name its case by. Its keys are: {keys}.")
        return id_from_input(question)
    given = row["case_id"]
    if is_blank(given) or not (case_id := read_name(given, "case_id")):
        raise lacks_key("case_id", row)
    return case_id


def _group(row: Row) -> str | None:
    """It is no known key, so that it also stays in the metadata, where users' own code reads it."""
    for key in ("group", "Group", "GROUP"):
        if key in row and not is_blank(given := row_value(row, key)):
            return (comparable(given) if isinstance(given, dict | list) else read_name(given, key)) or None
    return None


def _is_named_by_input(row: Case | Answer) -> bool:
    return row.case_id == id_from_input(row.input)


def _same_input(row: Case | Answer, first: Case | Answer) -> str:
    return f"the input {shown(row.input)} is also on line {first.line}, and a case with no id is named by its input."


def row_input(row: Row) -> Any:
    """Some tasks have no input. An input under another name would be lost without a word."""
    if "input" not in row:
        for key in row:
            if squash(key) in ("question", "prompt", "query"):
                raise ValueError(f"the row has `{key}` and no `input`. Rename it to `input`.")
    value = row_value(row, "input")
    return "" if value is None else value


def row_value(row: Row, key: str) -> Any:
    value = row.get(key)
    return value if value is None or type(value) is str else plain(value)


def row_metadata(row: Row, keys: RowKeys) -> Row | None:
    if "metadata" not in row and row.keys() <= keys.known:
        return None
    own = row.get("metadata")
    others = {key: value for key, value in row.items() if key not in keys.known}
    if not isinstance(own, dict):
        own = {} if own is None else {"metadata": own}
    # What `gatekeeper run` wrote under such a key is in our shape, and its metadata has the team's own.
    kept = {key: value for key, value in own.items() if further_name(key)}
    metadata: Row = plain(own | others | kept)
    return metadata or None


def lacks_key(key: str, row: Row) -> ValueError:
    if key in row:
        return ValueError(f"`{key}` is empty")
    return ValueError(f"the row has no `{key}`. Its keys are: {', '.join(list(row)[:12]) or 'none'}.")
