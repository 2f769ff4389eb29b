"""Putting a comparison together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from gatekeeper.analysis.compare.diffs import Pairing, at_ceiling
from gatekeeper.analysis.compare.judged import judge_notes, with_stored_checks
from gatekeeper.analysis.compare.levels import groups, level, macro, segment_axes
from gatekeeper.analysis.compare.report import Column, Comparison, FieldCounts, Level, Measured
from gatekeeper.analysis.compare.scores import Metrics, Scored, drop_idle_metrics, score_answers
from gatekeeper.analysis.compare.sources import AnswerSet, load_answer_sets
from gatekeeper.analysis.stored_privacy import strictest_privacy, without_quotes
from gatekeeper.domain.record import Record
from gatekeeper.domain.rows import Missing, Role
from gatekeeper.domain.scores import BASELINE_FAILED, Score
from gatekeeper.engine.scorer import same_criterion
from gatekeeper.errors import CannotCheck
from gatekeeper.project import Project
from gatekeeper.stats.rates import SLACK
from gatekeeper.text.masking import HIDDEN, Mask
from gatekeeper.text.spelling import suggest
from gatekeeper.text.strings import count


def compare(project: Project, names: Sequence[str], metric: str | None, review_cost: float | None) -> Comparison:
    metrics = Metrics.of(project.gate)
    metric = _main_metric(metrics, metric)
    sources = with_stored_checks(project, load_answer_sets(project, names))
    records = list({each.run.record.id: each.run.record for each in sources if each.run}.values())
    privacy = strictest_privacy(project, records + [check.run.record for each in sources for check in each.checks])
    mask, hidden = privacy.as_mask(), privacy.hide_answers

    # The first of several columns is the baseline of the others.
    roles: list[Role] = [source.side for source in sources]
    roles[0] = "baseline" if len(sources) > 1 else roles[0]
    sides = [score_answers(project, metrics, source, role) for source, role in zip(sources, roles, strict=True)]
    drop_idle_metrics(sides, project.gate, metrics, keep=metric)
    axes = segment_axes(sides)
    cells = groups(sides, metric, axes) if axes else []
    columns = [
        _column(side, metric, macro([cell.levels[index] for cell in cells]), review_cost, mask)
        for index, side in enumerate(sides)
    ]
    pairings = [Pairing(sides[0], side, metrics) for side in sides[1:]]
    quote = None if hidden else mask
    checks = [record for record in records if record.verdict]
    comparison = Comparison(
        metric=metric,
        columns=columns,
        axes={axis: groups(sides, metric, [axis]) if len(axes) > 1 else cells for axis in axes},
        cells=cells,
        diffs=[pairing.diff(metric, project.gate.locale, quote) for pairing in pairings],
        at_ceiling=at_ceiling(sides, metrics, metric),
        review_cost=review_cost,
        checks=[without_quotes(record) if hidden else record for record in checks],
        notes=list(_notes(project, sources, pairings, checks)),
    )
    # This leaves the keys of dictionaries, which `_column` has masked.
    return mask.deep(comparison)


def _main_metric(metrics: Metrics, wanted: str | None) -> str:
    names = list(metrics.criteria)
    if not names:
        raise CannotCheck("The gate has no contract and no criterion, so there is nothing to report on.")
    if wanted is None:
        return names[0]
    for name in names:
        if wanted == name or name.startswith(f"{wanted} (") or name.endswith(f" ({wanted})"):
            return wanted if wanted in names else name
    raise CannotCheck(f"There is no metric {wanted!r}. {suggest(wanted, names, 'There are: ' + ', '.join(names))}")


def _column(side: Scored, metric: str, macro_mean: Level | None, review_cost: float | None, mask: Mask) -> Column:
    source = side.source
    answers = [answer for repeats in source.answers.values() for answer in repeats]
    latencies = [answer.latency_s for answer in answers if answer.latency_s is not None]
    costs = [answer.cost for answer in answers if answer.cost is not None]
    failed = _without_full_marks(side, metric)
    full_cost = fmean(costs) if costs else None
    if review_cost is not None:
        full_cost = None if failed.mean is None else (full_cost or 0) + review_cost * failed.mean
    return Column(
        label=source.label,
        run=source.run.record.id if source.run else None,
        judged_in=list(dict.fromkeys(check.run.record.id for check in source.checks)) if side.in_checks else [],
        provenance=source.provenance,
        n=len(source.cases),
        errors=sum(answer.error is not None for answer in answers),
        metrics={mask(name): level(scores.values()) for name, scores in side.scores.items()},
        missing_causes=_missing_causes(side, mask),
        macro=macro_mean,
        fields=_fields(side, mask),
        latency=Measured(median(latencies), len(latencies)) if latencies else None,
        cost=Measured(fmean(costs), len(costs)) if costs else None,
        failed=failed,
        full_cost=full_cost,
    )


def _without_full_marks(side: Scored, metric: str) -> Level:
    """An error needs checking by hand, even where it has no score."""
    short = side.short.get(metric, {})

    def share(case_id: str, score: Score) -> Score:
        if isinstance(score, Missing):
            return 1.0 if score == BASELINE_FAILED else score
        return short.get(case_id, float(score < 1 - SLACK))

    return level(share(case_id, score) for case_id, score in side.scores[metric].items())


def _missing_causes(side: Scored, mask: Mask) -> dict[str, int]:
    causes: Counter[str] = Counter()
    for scores in side.scores.values():
        missing = (score.cause for score in scores.values() if isinstance(score, Missing))
        causes |= Counter(HIDDEN if mask.hides_answers else mask(cause) for cause in missing)
    return dict(causes.most_common())


def _fields(side: Scored, mask: Mask) -> dict[str, FieldCounts]:
    """The name of a field that was only ever invented is a quotation from an answer."""
    known = {path for path, outcome in side.outcomes if outcome != "invented"}
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for (path, outcome), answers in side.outcomes.items():
        found[HIDDEN if mask.hides_answers and path not in known else mask(path)][outcome] += answers
    return {path: FieldCounts(**outcomes) for path, outcomes in found.items()}


def _notes(project: Project, sources: list[AnswerSet], pairings: list[Pairing], checks: list[Record]) -> Iterator[str]:
    for pairing in pairings:
        before, after = pairing.before.source, pairing.after.source
        if not len(pairing.shared) == len(before.cases) == len(after.cases):
            yield (
                f"{before.label} and {after.label} did not answer the same cases, so their means cannot be compared. "
                f"They share {count(len(pairing.shared), 'case')} with the same input and reference, "
                "and the changes count only those."
            )
    if lost := max((each.baseline_errors for each in pairings), default=0):
        yield (
            f"{pairings[0].before.source.label} gave an error on {count(lost, 'case')}. As in a check, it has no score "
            "there, and the changes count that at its worst."
        )
    for record in checks:
        if changed := [c.name for c in project.gate.criteria if not same_criterion(project, c, record)]:
            yield (
                f"The check {record.id} did not have today's {', '.join(changed)}. "
                "Its verdict is the stored one, and the figures follow today's gate file."
            )
    yield from judge_notes(project, sources)
    for source in sources:
        yield from source.notes
