"""The record of a check or a run. The JSON report is `Record`, key for key. Scores are shares, not points."""

from dataclasses import dataclass, field
from typing import Any, Literal

from gatekeeper.domain.judgement import Judged, JudgeUse
from gatekeeper.domain.rows import Answer, Case, Pair, Provenance
from gatekeeper.domain.scores import CaseScore
from gatekeeper.text.masking import has_marks

RECORD_FORMAT = 2

Verdict = Literal["pass", "block", "investigate-judge", "review"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "block": 10, "investigate-judge": 11, "review": 12}

Why = Literal["regressed", "missing", "contradiction", "must_pass"]
StepName = Literal["contracts", "judge", "stability", "comparison", "segments", "evidence"]

ReasonCode = Literal[
    "contract",
    "must_pass",
    "latency",
    "cost",
    "judge_uncalibrated",
    "judge_changed",
    "judge_inaccurate",
    "judge_drift",
    "judge_unreadable",
    "judge_unstable",
    "judge_biased",
    "regression",
    "segment_regression",
    "inconclusive",
    "unpaired",
    "gate_changed",
    "budget",
    "grader_hacking",
    "below_release",
    "not_pinned",
    "below_min",
    "no_signal",
    "product_error",
    "stale_answers",
    "anchors_unlike",
]


@dataclass(slots=True)
class Reason:
    code: ReasonCode
    message: str
    """One plain sentence. It can quote users' text."""
    verdict: Verdict
    """What this reason alone would give."""
    criterion: str | None = None


@dataclass(slots=True)
class CheckStep:
    name: StepName
    status: Literal["ok", "failed", "doubt", "skipped"]
    summary: str


@dataclass(slots=True)
class Failure:
    case_id: str
    reason: str
    line: int | None = None
    """In `Record.cases_file`."""


@dataclass(slots=True)
class ContractResult:
    name: str
    n: int
    failed: int
    failures: list[Failure]
    allow: float | Literal["baseline"] | None = None
    share: float | None = None
    """With `allow`: the share of the answers that fail."""
    baseline_too: bool = False
    """Some answer of the baseline fails as well."""


@dataclass(slots=True)
class SegmentResult:
    name: str
    """Such as `language=de`."""
    n: int
    wins: int
    losses: int
    difference: float
    p: float
    flag: Literal["block", "review"] | None = None


@dataclass(slots=True)
class CaseView:
    """A case that the report shows whole. Long text is shortened."""

    case_id: str
    why: Why
    input: str
    reference: str | None
    baseline_output: str | None
    candidate_output: str | None
    baseline: float | None
    candidate: float | None
    reason: str | None
    """The judge's reason, the wrong fields, or why there is no score."""
    line: int | None = None
    differences: dict[str, list[str]] | None = None
    """The baseline's and the candidate's `calls`, `steps` or `passages`, where those differ."""


@dataclass(slots=True)
class AnchorResult:
    """How the judge did on its anchors in this check."""

    n: int
    rounds: int
    agreement: float
    """With people's labels, today."""
    calibrated_agreement: float
    changed: int
    """Verdicts of the first round that differ from the calibration's."""
    missing: int
    direction_effect: float
    direction_p: float
    flip_effect: float
    flip_p: float
    drifted: bool
    missing_cause: str | None = None


@dataclass(slots=True)
class JudgeResult:
    """The judge of one criterion."""

    identity: dict[str, str]
    calibration: str | None = None
    """The calibration's id."""
    kappa: float | None = None
    false_accept: float | None = None
    false_reject: float | None = None
    flip_rate: float | None = None
    form_shift: float | None = None
    factor: float | None = None
    """How far the judge's errors shrink a true difference."""
    anchors: AnchorResult | None = None


@dataclass(slots=True)
class LabelResult:
    """People's blind labels on a random sample of the suite, or of one segment."""

    segment: str | None
    outcome: Literal["pass", "block", "review"]
    cases: int
    labelled: int
    """Identical answers need no label."""
    missing: int
    """Cases with no label or an even split, which count at their worst for the outcome."""
    people: list[str]
    difference: float
    lower: float
    upper: float
    pass_bound: float


@dataclass(slots=True)
class ReleaseResult:
    """The candidate against the released answers."""

    difference: float
    lower: float
    upper: float
    base_below: bool
    """The base's own run is confirmed to be a margin or more below them."""
    level: float | None = None
    scored: int = 0
    """Their own mean, and the cases that it is over."""


@dataclass(slots=True)
class Confusion:
    """On how many cases each side took one class for another. A case's repeats share its weight."""

    reference: str
    given: str | None
    """None for an answer that is no class of the references."""
    baseline: float
    candidate: float


@dataclass(slots=True)
class ClassFigures:
    """Of a `classify` criterion. F1 is the mean over the classes of the references."""

    n: int
    single: int
    """The classes with one case, which are no segments."""
    baseline_f1: float
    candidate_f1: float
    confusions: list[Confusion]
    """The candidate's, with those that grew most first."""


@dataclass(slots=True)
class CriterionResult:
    """When scores are missing, the figures count them at their worst for the verdict that was given."""

    name: str
    type: str
    tier: str
    verdict: Verdict | None
    """None when the check ended before this criterion."""
    n: int
    scored: int = 0
    missing: int = 0
    baseline: float | None = None
    candidate: float | None = None
    difference: float | None = None
    lower: float | None = None
    upper: float | None = None
    confidence: float | None = None
    """Of the two-sided interval from `lower` to `upper`."""
    pass_bound: float | None = None
    """The one-sided lower bound that must be above minus the margin."""
    margin: float | None = None
    tolerance: float | None = None
    """Both after the judge's factor."""
    wins: int = 0
    losses: int = 0
    contradictions: int = 0
    """Pairwise cases where the two orders disagreed."""
    stopped: Literal["early", "budget", "unjudged"] | None = None
    """`unjudged`: a rescored check needed verdicts that its original never asked for."""
    usual_variance: float | None = None
    """Two runs of the baseline usually differ by less than this. None without repeats."""
    judge_variance: float | None = None
    """The judge's part of that."""
    more_cases: int | None = None
    """About how many more cases would settle a review."""
    missing_causes: dict[str, int] = field(default_factory=dict)
    segments: list[SegmentResult] = field(default_factory=list)
    """Critical segments, worst first."""
    cases: list[CaseView] = field(default_factory=list)
    judge: JudgeResult | None = None
    labels: list[LabelResult] = field(default_factory=list)
    """Those that had a say in the verdict. All other figures are the judge's."""
    groups: int | None = None
    """How many independent units the `n` cases are, when that is fewer."""
    released: ReleaseResult | None = None
    advisory: bool = False
    repeats: int | None = None
    """How often a product had answered each case when this criterion was settled."""
    repeats_needed: int | None = None
    """For stored answers: how many to each case, on both sides, would probably settle a review."""
    noise: float | None = None
    lasting: float | None = None
    """The variance of a case's difference between equal builds: the part that repeats divide, and the rest."""
    classes: ClassFigures | None = None


@dataclass(slots=True)
class Growth:
    """Median latency in seconds, or mean cost of an answer."""

    name: Literal["latency", "cost"]
    baseline: float
    candidate: float
    limit: float | None


@dataclass(slots=True)
class Approval:
    by: str
    commit: str
    at: str


@dataclass(frozen=True, slots=True)
class RoundTaken:
    """How often each side's product had answered each case. None for stored answers."""

    baseline: int | None = None
    candidate: int | None = None
    share: float = 1.0
    """Of each error rate, what this round could spend."""

    @property
    def repeats(self) -> int | None:
        return max(self.baseline or 0, self.candidate or 0) or None


@dataclass(slots=True)
class Checkout:
    """The state of the repository that the candidate came from."""

    gate: str
    """The gate file, from the repository's root."""
    commit: str
    tree: str | None
    """None when there were uncommitted changes."""
    fork: str | None = None
    """The last commit that it has in common with the base, or else with the default branch."""
    patch: str | None = None
    """A hash of the lines that were changed since `fork`, committed or not. None when there are none."""
    adds_cases: bool = False


@dataclass(slots=True)
class Record:
    verdict: Verdict | None = None
    """None for a run."""
    reasons: list[Reason] = field(default_factory=list)
    """Those behind the verdict come first."""
    notes: list[str] = field(default_factory=list)
    steps: list[CheckStep] = field(default_factory=list)
    contracts: list[ContractResult] = field(default_factory=list)
    criteria: list[CriterionResult] = field(default_factory=list)
    growth: list[Growth] = field(default_factory=list)
    judge: JudgeUse = field(default_factory=JudgeUse)
    changes: list[str] = field(default_factory=list)
    """How the gate differs from the base."""
    approval: Approval | None = None
    """Who cleared a `review`."""
    record: str = ""
    """The record's folder, relative to the gate file."""
    format: int = RECORD_FORMAT
    kind: Literal["check", "anchors", "run", "skipped"] = "check"
    id: str = ""
    created: str = ""
    gatekeeper: str = ""
    seconds: float = 0.0
    gate_file: str = ""
    cases_file: str | None = None
    """The file, relative to the gate file, whose lines failures point at."""
    n: int = 0
    unpaired: int = 0
    dataset_hash: str = ""
    baseline: Provenance | None = None
    candidate: Provenance | None = None
    base_commit: str | None = None
    checkout: Checkout | None = None
    """None outside git, and for answers that were given in place of the gate's own."""
    rescored_from: str | None = None
    order_seed: str | None = None
    tier: str = ""
    policy: dict[str, Any] = field(default_factory=dict)
    """The tiers that were applied, by name."""
    gate: dict[str, Any] = field(default_factory=dict)
    """The gate file's settings, as they were applied."""
    errors: ContractResult | None = None
    """The cases on which the candidate gave an error, if there are any."""
    released: Provenance | None = None
    rounds: list[RoundTaken] = field(default_factory=list)

    @property
    def base_below_release(self) -> bool:
        return any(result.released and result.released.base_below for result in self.criteria)

    @property
    def failed_checks(self) -> list[ContractResult]:
        """The errors, and then the contracts that some case broke."""
        return [result for result in (self.errors, *self.contracts) if result and result.failed]


@dataclass(slots=True)
class Run:
    """A record with the raw material from which it can be made again."""

    record: Record
    cases: list[Case] = field(default_factory=list)
    baseline: list[Answer] = field(default_factory=list)
    candidate: list[Answer] = field(default_factory=list)
    judgements: list[Judged] = field(default_factory=list)
    scores: dict[str, list[CaseScore]] = field(default_factory=dict)
    """By criterion, for the cases that were settled."""
    released: list[Answer] = field(default_factory=list)
    may_be_masked: bool = field(default=True, compare=False)
    """False once its files were read and had no mark, which spares looking at each value."""

    def is_masked(self, value: object) -> bool:
        """Whether storing changed the value. Such text cannot be scored again: two addresses become equal."""
        if not self.may_be_masked:
            return False
        had_patterns = bool(self.record.gate.get("privacy", {}).get("mask"))
        # `gatekeeper run` stores an answer that repeated a key as an error, so its other answers are as they came.
        return has_marks(value, of_patterns=had_patterns, of_keys=self.record.kind != "run")

    def pairs(self, baseline: list[Answer] | None = None) -> list[Pair]:
        """With its own baseline, or with another."""
        pairs = {case.case_id: Pair(case, [], []) for case in self.cases}
        for answer in self.baseline if baseline is None else baseline:
            pairs[answer.case_id].baseline.append(answer)
        for answer in self.candidate:
            pairs[answer.case_id].candidate.append(answer)
        return list(pairs.values())
