"""`check --dry-run`: no product runs, and no judge is called."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from gatekeeper.answers.stored import load_stored
from gatekeeper.answers.suite import Suite
from gatekeeper.calibration.calibrated_judge import CalibratedJudge
from gatekeeper.config.gate import Budget
from gatekeeper.config.kinds import Product
from gatekeeper.criteria.judged import JudgedCriterion
from gatekeeper.decision.evidence import CriterionEvidence
from gatekeeper.decision.fitness import doubts
from gatekeeper.decision.tally import Tally, thresholds
from gatekeeper.domain.rows import Answer, Case, Provenance, Side
from gatekeeper.engine.classes import with_classes
from gatekeeper.engine.dry_run_report import ENOUGH, CriterionDryRun, DryRun
from gatekeeper.engine.forecast import CriterionPlan, GatePlan, improvements, segments_hold
from gatekeeper.engine.gather import pair_up
from gatekeeper.engine.recent_checks import RecentChecks
from gatekeeper.engine.rounds import Round
from gatekeeper.engine.setup import CheckRequest, Setup
from gatekeeper.engine.steps import new_evidence
from gatekeeper.errors import CannotCheck
from gatekeeper.inputs.git_tree import GitTree
from gatekeeper.inputs.stored_answers import StoredAnswers
from gatekeeper.judge.cached import CachedJudge
from gatekeeper.judge.pieces import Question
from gatekeeper.judge.prompt import JudgePrompt
from gatekeeper.judge.session import Bill, JudgeSession
from gatekeeper.project import Project
from gatekeeper.stats.power import detectable_drop
from gatekeeper.store.judgements import JudgementCache
from gatekeeper.text.strings import as_text


def dry_run_check(setup: Setup, request: CheckRequest) -> DryRun:
    project, gate = setup.project, setup.project.gate
    suite, live_sides = (Suite([]), 0) if request.anchors_only else _suite(setup)
    dry_run, recent = DryRun(len(suite.pairs), notes=suite.notes), RecentChecks(project.home)
    items = new_evidence(project, anchors_only=False).criteria
    session, judges = JudgeSession(gate, project.folder) if project.judged else None, {}
    for item in items:
        if session and isinstance(criterion := item.criterion, JudgedCriterion):
            judge = judges[criterion.name] = CalibratedJudge(project, criterion, session.identity)
            item.judge = judge.evidence
            if found := doubts(judge.evidence, item.tier.judge):
                dry_run.notes.append(f'The judge of "{criterion.name}" {found[0].message}. A check would stop there.')
    plan = replace(_plan(project, suite, items, judges, live_sides, recent), exhaustive=request.exhaustive)

    calls: list[Iterator[tuple[JudgePrompt, Question]]] = []
    with closing(JudgementCache(project.home, project.mask, read_only=True)) as cache:
        for item, its_plan in zip(items, plan.criteria, strict=True):
            dry_run.criteria.append(result := _criterion(item, plan, its_plan, recent))
            if session and result.name in judges:
                judge, its_suite = judges[result.name], suite.only(item.criterion.applies_to)
                source = judge.asked_through(session, cache if request.cache else None)
                calls.append(_count_calls(judge, source, its_suite, plan, its_plan, result))
        if session:
            _add_judge_bill(dry_run, session.estimate(chain(*calls)))
    _add_product_bill(dry_run, plan, recent.answer_cost)
    dry_run.notes += _over_budget(dry_run, gate.budget)
    if suite.paired and any(each.decides for each in plan.criteria):
        dry_run.unchanged_passes = plan.chance
        dry_run.improvements = improvements(plan) if plan.chance < ENOUGH else []
    return dry_run


def _suite(setup: Setup) -> tuple[Suite, int]:
    """With the number of sides that a product answers."""
    repeats, live = setup.project.gate.repeats, []

    def load(name: str, source: StoredAnswers | Product, cases: list[Case] | None, base: GitTree | None) -> Side:
        if isinstance(source, StoredAnswers):
            return load_stored(setup.project, source, cases, base)
        if cases is None:
            raise CannotCheck("A product needs `cases` to answer.")
        # Each answer that does not exist yet is taken to be new, and as long as its reference.
        live.append(name)
        answers = [
            Answer(c.case_id, f"{name} {as_text(c.reference)}", repeat) for c in cases for repeat in range(repeats)
        ]
        return Side(Provenance("the product", ""), answers)

    if not setup.project.compared or setup.baseline or (setup.trust and not setup.first):
        return pair_up(setup, load).suite, len(live)
    # People ask whether a suite is large enough before they have anything to compare it with.
    suite = pair_up(replace(setup, baseline=setup.candidate), load).suite
    for pair in suite.pairs:
        pair.baseline = [replace(answer, output=f"before {answer.output}") for answer in pair.baseline]
    note = "There is no baseline yet, so the figures are for a later check, against one whose answers all differ."
    suite.notes = [note, *dict.fromkeys(suite.notes)]
    return suite, len(live)


def _plan(
    project: Project,
    suite: Suite,
    items: list[CriterionEvidence],
    judges: dict[str, CalibratedJudge],
    live_sides: int,
    recent: RecentChecks,
) -> GatePlan:
    gate, criteria, segments = project.gate, [], []
    repeats = gate.repeats if live_sides else suite.repeats
    for item in items:
        its_suite = with_classes(project, item.criterion, Round(suite.only(item.criterion.applies_to))).suite
        variation, cases = recent.variation(item, live_sides), [pair.case for pair in its_suite.paired]
        plan = CriterionPlan(
            len(cases),
            its_suite.units,
            item.tier,
            variation,
            not item.criterion.advisory,
            item.factor,
            pass_k=item.criterion.pass_k or 1,
        )
        if judge := judges.get(item.criterion.name):
            orders = len(judge.prompt.scale.orders)
            later = orders if item.criterion.compares_sides else live_sides
            plan = replace(plan, anchor_calls=len(judge.anchors) * orders, first_calls=2 * repeats, later_calls=later)
        criteria.append(plan)
        if plan.decides:
            tally = Tally(cases, item.tier, thresholds(item.tier, len(items)), True, suite.groups)
            segments += [(sample.total, plan) for sample in tally.segments.values()]
    most = gate.max_repeats if live_sides and not recent.product_repeats_itself else repeats
    whole = GatePlan(len(suite.pairs), tuple(criteria), repeats, most, live_sides)
    # Where there are rounds, a segment that chance has flagged is asked about again.
    return replace(whole, segments_hold=segments_hold(segments, repeats)) if len(whole.looks) == 1 else whole


def _criterion(item: CriterionEvidence, plan: GatePlan, its: CriterionPlan, recent: RecentChecks) -> CriterionDryRun:
    name, last = item.criterion.name, plan.looks[-1] if its.decides else plan.looks[0]
    result = CriterionDryRun(name, its.cases, item.tier.margin, its.variation.after(1), recent.has_measured(name))
    result.unchanged_passes, result.lasting = plan.chance_of(its), its.variation.lasting
    if its.units and its.factor > 0:
        drop = detectable_drop(its.units, its.variation.after(its.scores_in(last.repeats)), plan.limits(its, last))
        result.detectable_drop = drop / its.factor if drop and drop <= its.factor else None
    return result


def _count_calls(
    judge: CalibratedJudge,
    source: CachedJudge,
    suite: Suite,
    plan: GatePlan,
    its: CriterionPlan,
    result: CriterionDryRun,
) -> Iterator[tuple[JudgePrompt, Question]]:
    """Gives the calls that a first round with no early stop would pay for. `result` is whole after the last."""
    scale, (first_share, later_repeats) = judge.prompt.scale, plan.judged(its)
    for anchor in judge.anchors:
        yield from ((judge.prompt, anchor.question.in_order(swapped)) for swapped in scale.orders)
    result.anchor_calls = result.likely_calls = result.most_calls = len(judge.anchors) * len(scale.orders)
    seen = set()
    for position, pair in enumerate(suite.shuffled):
        for ask in scale.asks(pair, judge.prompt.sees):
            if (key := hash((ask.question, ask.repeat))) in seen:
                continue
            seen.add(key)
            if source.is_cached(ask.question, ask.repeat):
                result.cached += 1
                continue
            yield judge.prompt, ask.question
            result.most_calls += 1
            if position < first_share * len(suite.paired):
                result.likely_calls += 1
    a_repeat = its.cases * its.later_calls if its.decides else 0
    result.likely_calls += round(a_repeat * later_repeats)
    result.most_calls += a_repeat * (plan.looks[-1].repeats - plan.repeats)


def _add_judge_bill(dry_run: DryRun, first_round: Bill) -> None:
    dry_run.most_calls = sum(result.most_calls for result in dry_run.criteria)
    dry_run.likely_calls = sum(result.likely_calls for result in dry_run.criteria)
    most, likely = (calls / max(1, first_round.calls) for calls in (dry_run.most_calls, dry_run.likely_calls))
    dry_run.input_tokens = round(first_round.input_tokens * most)
    dry_run.output_tokens = round(first_round.output_tokens * most)
    if first_round.cost is not None:
        dry_run.most_cost, dry_run.likely_cost = first_round.cost * most, first_round.cost * likely


def _add_product_bill(dry_run: DryRun, plan: GatePlan, answer_cost: float | None) -> None:
    dry_run.product_calls = plan.cases * plan.live_sides * plan.looks[-1].repeats
    dry_run.likely_product_calls = round(plan.cases * plan.live_sides * plan.likely_repeats)
    if answer_cost is not None and plan.live_sides:
        dry_run.likely_product_cost = answer_cost * dry_run.likely_product_calls


def _over_budget(dry_run: DryRun, budget: Budget) -> list[str]:
    likely = {
        "calls": dry_run.likely_calls + dry_run.likely_product_calls,
        "cost": (dry_run.likely_cost or 0) + (dry_run.likely_product_cost or 0),
    }
    return [
        f"`budget.{key}` is below what the judge and the product would likely take together, so fewer builds will pass."
        for key, amount in likely.items()
        if amount > (getattr(budget, key) or math.inf)
    ]
