"""What to do next, for each reason. docs/reasons.md has the long form."""

import shlex
from typing import assert_never

from gatekeeper.domain.record import Reason, Record
from gatekeeper.domain.text import count
from gatekeeper.reports.document import Literally, Span

DEFAULT_GATE_FILE = "gatekeeper.yaml"


def command(record: Record, words: str) -> Literally:
    option = "" if record.gate_file in ("", DEFAULT_GATE_FILE) else f" -c {shlex.quote(record.gate_file)}"
    return Literally(f"gatekeeper {words}{option}")


def remedy(record: Record, reason: Reason) -> tuple[Span, ...]:
    calibrate, label, review = (command(record, words) for words in ("calibrate", "label", "label --review"))
    match reason.code:
        case "contract":
            return ("Fix the product on the failing cases, or change the contract if the rule itself is wrong.",)
        case "must_pass" if reason.verdict == "review":
            return ("See that each case the policy names is in the suite and gets a score, then run the check again.",)
        case "latency" | "cost" if reason.verdict == "review":
            return (f"Measure {reason.code} on both sides and run the check again, or have a person approve.",)
        case "must_pass":
            return ("Fix the product on the cases that the policy says must pass.",)
        case "latency":
            return ("Make the product faster, or have the policy's owner raise ", Literally("max_latency_growth"), ".")
        case "cost":
            return ("Make the product cheaper, or have the policy's owner raise ", Literally("max_cost_growth"), ".")
        case "judge_uncalibrated":
            return ("Run ", calibrate, " and commit the result; with no anchors yet, make them first with ", label, ".")
        case "judge_changed":
            return ("Undo the change to the judge, or if it is meant, run ", calibrate, " and commit the result.")
        case "judge_inaccurate":
            return ("Run ", calibrate, " to see where the judge errs, then sharpen the rubric or use a better model.")
        case "judge_drift":
            return ("Go back to the model version that was calibrated, or examine the new one with ", calibrate, ".")
        case "judge_unreadable":
            return ("Check the judge's endpoint, model and token limit, then run the check again.",)
        case "judge_unstable":
            return (
                "Lower the judge's temperature, sharpen the rubric or use a better model, then run ",
                calibrate,
                ".",
            )
        case "judge_biased":
            return ("Tell the judge in the rubric to ignore form and order, or change the model; then ", calibrate, ".")
        case "regression":
            return ("Read the worst cases in this report, then fix or undo the change that caused them.",)
        case "segment_regression" if reason.verdict == "review":
            return ("Have a person look at the segment's cases with ", review, ", or add cases to that segment.")
        case "segment_regression":
            return ("Read the worst cases in this report, then fix the product for that segment.",)
        case "inconclusive":
            result = next((each for each in record.criteria if each.name == reason.criterion), None)
            more = result.more_cases if result else None
            if result and result.missing and not more:
                return ("Fix the cause of the missing scores and run the check again, or settle it with ", review, ".")
            add = f", or add about {count(more, 'case')}." if more else "."
            return ("Have a person settle it with ", review, add)
        case "unpaired":
            return ("Give the baseline answers to the new cases, then run the check again.",)
        case "gate_changed":
            return ("Have someone other than the author read and approve the changes to the gate.",)
        case "budget":
            return ("Raise the budget or run the check again, which reuses the verdicts that are cached.",)
        case "grader_hacking":
            return ("Have a person check blind, with ", review, ", that the answers are better and not only longer.")
        case _:
            assert_never(reason.code)
