"""A calibration: every verdict that the judge gave on the anchors, and what follows from them."""

from dataclasses import dataclass, field

from gatekeeper.domain.judgement import JudgeKind
from gatekeeper.domain.rows import Label
from gatekeeper.domain.text import digest

CALIBRATION_FORMAT = 1
REPEATS = 5


@dataclass(slots=True)
class CalibratedAnchor:
    """Verdicts are in the labels' terms (`1` is `output_1` in either order). None is a missing verdict."""

    key: str
    label: Label
    verdicts: list[Label | None]
    swapped: list[Label | None] | None = None
    """Pairwise: the verdicts with `output_2` shown first."""
    leans: list[float] | None = None
    """From a judge that reads logits: its mean lean, for each order."""


@dataclass(slots=True)
class Calibration:
    criterion: str
    kind: JudgeKind
    identity: dict[str, str]
    created: str
    anchors: list[CalibratedAnchor]
    threshold: float = 0.0
    """The lean above which a judge that reads logits says pass."""
    format: int = CALIBRATION_FORMAT

    @property
    def id(self) -> str:
        """New for each calibration, so that verdicts cached before it are not used after it."""
        return digest(self.identity, self.created, self.threshold, length=12)


@dataclass(slots=True)
class JudgeQuality:
    """The point estimates that a tier's limits apply to."""

    kind: JudgeKind
    anchors: int
    by_label: dict[str, int]
    kappa: float
    false_accept: float
    false_reject: float
    flip_rate: float
    """On anchors where people agreed with each other."""
    factor: float
    cautious_factor: float
    unreadable: float = 0.0
    """The share of verdicts that are missing."""
    form_shifts: dict[str, float] = field(default_factory=dict)
    """The change of the pass rate under each form that a sign test confirms."""
