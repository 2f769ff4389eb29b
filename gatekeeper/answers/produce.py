"""Gets a product's answers: those that may be reused from the cache, and the rest by asking it."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gatekeeper.answers.demands import demands_of
from gatekeeper.answers.keeping import Draw, Keeping
from gatekeeper.answers.shards import BATCH, share
from gatekeeper.config.kinds import Product
from gatekeeper.config.runner import RunContext, Workdir
from gatekeeper.domain.progress import Progress
from gatekeeper.domain.rows import Answer, Case, Side
from gatekeeper.errors import CannotCheck, ModelUnavailable
from gatekeeper.inputs.git import head_commit, repository_root, tree_state
from gatekeeper.inputs.git_tree import GitTree
from gatekeeper.interrupts import deferred_interrupts
from gatekeeper.products import environment_hash
from gatekeeper.products.asking import Asking, ask_all
from gatekeeper.products.base import CannotStart
from gatekeeper.products.workdir import in_copy, in_working_tree
from gatekeeper.project import Project
from gatekeeper.store.answers import PARAMETERS, AnswerCache, question_key
from gatekeeper.text.secrets import protect_env_files
from gatekeeper.text.strings import count, digest, well_formed
from gatekeeper.user_code.environment import inherited
from gatekeeper.user_code.metadata import keep_apart

RESUME_SECONDS = 24 * 3600
FAILURES_AT_START = 20
"""Failures, with no answer among them, after which code is taken not to have started."""
EARLIER_LATENCY = "so their latency is from an earlier run."

Questions = dict[str, tuple[Case, int]]


@dataclass(frozen=True)
class ProductRequest:
    product: Product
    cases: list[Case]
    """The whole suite, also for a shard."""
    repeats: int
    """How many answers each case has in the end."""
    cache: bool
    base: GitTree | None = None
    shard: tuple[int, int] | None = None
    answered: Set[tuple[str, int]] = frozenset()
    """The cases and repeats that an earlier round has."""
    pay: Callable[[Answer], None] | None = None
    """Gets each new answer, and raises to end the asking."""


def produce(
    project: Project,
    requests: Sequence[ProductRequest],
    progress: Progress,
    until: ExitStack,
    meanwhile: Callable[[], object] | None = None,
) -> list[Side]:
    """The sides are asked at once, unless one of them could disturb the other.

    `meanwhile` is work that may be done while the last answers are awaited.
    """
    demands = demands_of(project)
    timed = demands.is_timed
    runs = [_ProductRun(project, request, progress, timed) for request in requests]
    sides = []
    for together in [[run] for run in runs] if timed or any(run.runner.takes_turns for run in runs) else [runs]:
        for run in together:
            run.reuse(until)
        if asked := [run for run in together if run.waiting]:
            label = asked[0].name.lower() if len(asked) == 1 else "both sides"
            progress.start(f"Asking {label}", sum(len(run.waiting) for run in asked))
            ask_all([run.asking(until) for run in asked], demands, None if timed else meanwhile)
        sides += [run.side() for run in together]
    return sides


class _ProductRun:
    def __init__(self, project: Project, request: ProductRequest, progress: Progress, timed: bool) -> None:
        gate, base = project.gate, request.base
        judge_keys = {name for judge in gate.judges for name in judge.key_variables}
        protect_env_files(project.folder)
        self.project, self.request, self.progress = project, request, progress
        self.mask, self.env = gate.privacy.as_mask(), inherited(*judge_keys)
        context = RunContext((base or project.tree).find, gate.prices, request.repeats, at_base=base is not None)
        self.runner = request.product.prepare(context)
        self.is_baseline = base is not None or request.product is gate.baseline
        self.name = "The baseline" if self.is_baseline else "The candidate"
        if base:
            self.name += f" at {base.short}"
        self.answers: dict[str, Answer] = {}
        self.kept: set[str] = set()
        """The questions whose answers an earlier check kept."""
        self.notes: list[str] = []

        self.provenance = self.runner.provenance
        self.provenance.commit = base.commit if base else head_commit(project.folder)
        self.root = repository_root(project.folder) if self.provenance.commit and not base else None
        self.code = self._code()
        self.identity = digest(
            self.provenance.version,
            self.code,
            environment_hash.env_files(project.folder),
            gate.privacy.mask,
            gate.prices,
        )
        if timed:
            # Other answers may have been given under any load.
            self.identity = digest(self.identity, "timed")
        self.cache = self._cache() if self.code else None
        self.batch = self._batch() if request.shard else None
        if self.runner.is_code:
            self.provenance.version = digest(self.provenance.version, self.code)

    def reuse(self, until: ExitStack) -> None:
        """Leaves `waiting` the questions that no cache answers."""
        request = self.request
        cases = share(request.cases, request.shard)
        self.questions = questions = {
            question_key(case, repeat): (case, repeat)
            for case in cases
            for repeat in range(request.repeats)
            if (case.case_id, repeat) not in request.answered
        }
        self.draw = draw = self._draw(until)
        if request.cache:
            self._reuse_earlier(questions, draw)
        if not request.base:
            until.push(lambda error_type, *_: self._end_resuming(finished=error_type is None))
        elif self.cache and isinstance(until, Keeping):
            until.of_the_base.append(self.cache)
        # In the order of their hashes, so that the first few are a fair sample of the cases.
        self.waiting = {key: questions[key] for key in sorted(questions) if key not in self.answers}

    def side(self) -> Side:
        request, answers = self.request, [self.answers[key] for key in self.questions]
        if self.waiting and self.cache and request.base and self.provenance.parameters:
            self.cache.add_all({}, self.mask.deep(self.provenance.parameters))
        with self._naming_errors():
            self.runner.finish(answers)
            if self.is_baseline:
                self._refuse_all_empty(answers)
        if self.draw:
            self._add_to(self.draw)
        _fill_tool_calls(answers)
        keep_apart(answers, (case.metadata for case in self.project.cases or ()))
        # A local model knows its own quantisation once it is loaded.
        self.provenance.quantisation = self.provenance.parameters.get("quantisation", self.provenance.quantisation)
        if self.batch:
            self.provenance.shard = request.shard
            self.provenance.parameters = self.provenance.parameters | {BATCH: self.batch}
        if self.cache and self.cache.failure:
            self.notes.append(f"Some answers could not be cached: {self.cache.failure.strerror}.")
        return Side(self.provenance, answers, self.notes + self.runner.notes(answers))

    def _code(self) -> str | None:
        """Names the code that runs. None when that cannot be told, and then nothing is reused."""
        if self.request.product.is_external:
            return None
        if base := self.request.base:
            return digest(base.commit, base.prefix)
        if self.root:
            return environment_hash.content(self.root, self._labels())
        return environment_hash.sizes_and_times([self.project.folder], self._labels())

    def _labels(self) -> set[Path]:
        """The files that hold only verdicts and labels. Anchors count, because a product can use them as examples."""
        folder, judged = self.project.folder, self.project.judged
        calibrations = {(folder / criterion.calibration_file).resolve() for criterion in judged}
        return calibrations | {file for criterion in judged for file in criterion.review_files(folder)}

    def _batch(self) -> str:
        """Untracked files are left out, since each shard's own output is one."""
        request = self.request
        code = self.code if request.base else tree_state(self.project.folder)
        return digest(
            self.provenance.version, code, [(case.case_id, case.input) for case in request.cases], request.repeats
        )

    def _cache(self) -> AnswerCache | None:
        """Takes the answers as they come. In the working tree it is for resuming, while nothing at all has changed."""
        if self.request.base:
            return AnswerCache(self.project.home, self.identity)
        others = environment_hash.ignored_files(self.root) if self.root else []
        if (ignored := environment_hash.sizes_and_times(others, self._labels())) is None:
            return None
        # Two sides with one product, or two shards, must neither answer for each other nor end each other's file.
        side = (self.is_baseline, self.request.shard)
        name = digest(self.identity, side, ignored, environment_hash.environment(self.env))
        return AnswerCache(self.project.home, name)

    def _draw(self, until: ExitStack) -> Draw | None:
        """Its name leaves out variables and ignored files, which differ from one CI runner to the next."""
        if not (isinstance(until, Keeping) and until.base_commit and self.root and self.code):
            return None
        if self.name not in until.draws:
            name, afresh = digest(self.identity, self.name, until.base_commit), not self.request.cache
            binding, last = (AnswerCache(self.project.home, each) for each in (name, digest(name, "last")))
            until.draws[self.name] = Draw(binding, last, until.same_change and not afresh, afresh)
        return until.draws[self.name]

    def _add_to(self, draw: Draw) -> None:
        for key, answer in self.answers.items():
            draw.has_errors |= answer.error is not None
            if key not in self.kept and not self._is_private(answer):
                draw.new[key] = replace(answer, case_id="")
        draw.parameters = self.mask.deep(self.provenance.parameters)

    def _reuse_earlier(self, questions: Questions, draw: Draw | None) -> None:
        for kept in draw.to_reuse if draw else ():
            if reused := self._reuse(questions, kept, math.inf):
                self.kept = set(self.answers)
                self.notes.append(
                    f"{self.name}: {reused} came from an earlier check of the same files under the same base. After "
                    "a repair outside the repository, ask afresh with --no-cache, or `cache: false` in the action."
                )
        if self.cache is None:
            return
        if self.request.base:
            if reused := self._reuse(questions, self.cache, math.inf):
                self.notes.append(f"{self.name}: {reused} came from the cache, {EARLIER_LATENCY}")
        elif reused := self._reuse(questions, self.cache, RESUME_SECONDS):
            self.progress.say(f"Resuming an interrupted run, with {reused}. --no-cache starts afresh.")
            self.notes.append(f"{self.name}: {reused} came from an interrupted run, {EARLIER_LATENCY}")

    def _reuse(self, questions: Questions, cache: AnswerCache, max_age: float) -> str | None:
        """Fills in answers that are still lacking, and says how many."""
        entries, before = cache.read(max_age), len(self.answers)
        for key, (case, _) in questions.items():
            if key in entries and (answer := entries[key].answer):
                self.answers.setdefault(key, replace(answer, case_id=case.case_id))
        if len(self.answers) == before:
            return None
        if PARAMETERS in entries:
            self.provenance.parameters = entries[PARAMETERS].parameters or {}
        return f"{len(self.answers) - before:,} of {count(len(questions), 'answer')}"

    def asking(self, until: ExitStack) -> Asking:
        failures: list[Answer] = []
        answered = bool(self.answers)

        def receive(key: str, answer: Answer) -> None:
            nonlocal answered
            if self.cache and answer.error is None and not answer.is_empty and not self._is_private(answer):
                self.cache.add(key, answer)
            answer.case_id = self.waiting[key][0].case_id
            self.answers[key] = answer
            self.progress.advance()
            if answer.error is None:
                answered = True
            elif self.runner.is_code and not answered:
                failures.append(answer)
                if self._shows_no_start(len(failures), len(self.waiting)):
                    raise CannotStart(self._nothing_answered(failures))
            if self.request.pay:
                self.request.pay(answer)

        if self.cache:
            self.cache.trim()
        return Asking(self.runner, self._workdir(until), self.waiting, receive, self._naming_errors)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except CannotStart as error:
            message = f"{self.name} could not be run. {str(error).rstrip('.')}."
            if error.log and self.project.gate.privacy.hide_answers:
                message += " `hide_answers` keeps its log out of this message."
            elif error.log:
                message += f" Its log ends: {error.log.rstrip('.')}."
            if self.request.base:
                message += (
                    " The base is a copy of the tracked files; docs/reference/products.md says what else it can see."
                )
            raise CannotCheck(self.mask(well_formed(message))) from None
        except ModelUnavailable as error:
            raise ModelUnavailable(self.mask.cause(str(error))) from None

    def _refuse_all_empty(self, answers: list[Answer]) -> None:
        """A pipeline whose first program fails still exits with 0, and any candidate would beat its empty answers."""
        empty = sum(answer.is_empty for answer in answers)
        if self.runner.is_code and empty == len(answers) and self._shows_no_start(empty, len(answers)):
            raise CannotStart("Every one of its answers is empty")

    def _shows_no_start(self, failures: int, asked: int) -> bool:
        """Code has started before a later round, and the few cases that it asks again may be its hardest."""
        all_of_a_first_round = failures == asked and not self.request.answered
        return failures >= FAILURES_AT_START or all_of_a_first_round

    def _is_private(self, answer: Answer) -> bool:
        """Such an answer is asked for again each time, because a masked copy could not be scored."""
        return self.mask.deep(answer) != answer

    def _nothing_answered(self, failures: list[Answer]) -> str:
        cause = f"It failed on each of the {len(failures):,} that it was asked" if len(failures) > 1 else "It failed"
        if self.project.gate.privacy.hide_answers:
            return f"{cause}; `hide_answers` keeps its errors out of this message"
        return f"{cause}. On the case {failures[0].case_id!r}: {failures[0].error}"

    def _workdir(self, until: ExitStack) -> Workdir:
        kept = until.workdirs if isinstance(until, Keeping) else {}
        if self.name not in kept:
            kept[self.name] = until.enter_context(self._new_workdir())
        return kept[self.name]

    @contextmanager
    def _new_workdir(self) -> Iterator[Workdir]:
        base, folder = self.request.base, self.project.folder
        scratch = ExitStack()
        try:
            if base is None or not self.runner.needs_checkout:
                workdir = in_working_tree(folder, self.env)
            else:
                workdir = in_copy(scratch.enter_context(base.checkout()), base.prefix, folder, self.env)
            scratch.enter_context(workdir.until)
            self.notes += workdir.notes
            yield workdir
        finally:
            with deferred_interrupts():
                scratch.close()

    def _end_resuming(self, *, finished: bool) -> None:
        """Code that was edited while it ran may have given answers of two versions."""
        if self.cache and (finished or self._code() != self.code):
            self.cache.drop()


def _fill_tool_calls(answers: list[Answer]) -> None:
    """As in a file: where the product records tool calls, an answer without any made none."""
    if any(answer.tool_calls is not None for answer in answers):
        for answer in answers:
            answer.tool_calls = answer.tool_calls or []
