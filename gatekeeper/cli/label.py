import getpass
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click

from gatekeeper.cli import options
from gatekeeper.cli.label_steps import NextSteps, say
from gatekeeper.criteria.judged import JudgedCriterion
from gatekeeper.errors import CannotCheck
from gatekeeper.labelling.anchor_file import enough_with, shortfall
from gatekeeper.labelling.batches import find_batch, judged_criteria
from gatekeeper.labelling.collect import Submission, Submitted, read_submissions, recover, store_submission
from gatekeeper.labelling.disputes import doubtful_cases, open_disputes
from gatekeeper.labelling.files import new_journal, write_given_labels
from gatekeeper.labelling.labels import Batch, GivenLabel, Marked, person_name
from gatekeeper.labelling.picking import anchor_batches, labelled_together, second_opinions, skipped_batches
from gatekeeper.labelling.reviews import plan_review, review_batch, stored_check
from gatekeeper.labelling.screens import screens
from gatekeeper.project import Project, open_project
from gatekeeper.reports import label as words
from gatekeeper.store.home import write_whole
from gatekeeper.text.strings import well_formed

FILE = click.Path(path_type=Path, dir_okay=False)
ANY = {"config", "tier", "as"}
LABELLING = {"page", "csv"}
TAKES = {
    "import": {"anyway", "replace"},
    "status": {"criterion"},
    "batch": LABELLING,
    "disputed": LABELLING | {"criterion", "run"},
    "review": LABELLING | {"criterion", "run", "second-opinion", "anyway"},
    "second-opinion": LABELLING | {"criterion", "count", "skipped"},
    "skipped": LABELLING | {"criterion"},
    None: LABELLING | {"criterion", "count", "from"},
}
"""The options that go with each job. Any other would be ignored, so it is refused."""


@click.command("label")
@options.gate_file
@options.tier
@click.option(
    "--criterion", "name", metavar="NAME", help="Label only this criterion. The default is all that need anchors."
)
@click.option("--as", "person", metavar="NAME", help="Whose labels these are. The default is your name in git.")
@click.option("--count", "size", type=click.IntRange(1, 5000), metavar="N", help="How many answers to pick.")
@click.option("--from", "sources", metavar="FILE", multiple=True, help="Pick from these answers, or this stored run.")
@click.option("--second-opinion", is_flag=True, help="Label what others have labelled, without seeing their labels.")
@click.option("--skipped", is_flag=True, help="Label the answers that were skipped.")
@click.option("--review", is_flag=True, help="Settle the review of the latest check.")
@click.option("--anyway", is_flag=True, help="Review a suite that is too small, or import under a changed rubric.")
@click.option("--disputed", is_flag=True, help="Look at the latest check's doubtful cases. This changes no verdict.")
@click.option("--run", metavar="RUN", help="A stored check, in place of the latest.")
@click.option("--batch", "batch_id", metavar="ID", help="Label a batch that `gatekeeper diagnose` exported.")
@click.option("--page", type=FILE, metavar="FILE", help="Write a web page to label in.")
@click.option("--csv", type=FILE, metavar="FILE", help="Write a table to label in a spreadsheet.")
@click.option("--import", "importing", is_flag=True, help="Store the labels in FILES, from the page or the table.")
@click.option("--replace", is_flag=True, help="Import labels even over those that the same person gave later.")
@click.option("--status", is_flag=True, help="Only say how many anchors the tier needs, and where people disagree.")
@click.argument("files", nargs=-1, type=FILE)
def command(
    gate_file: Path,
    tier: str | None,
    name: str | None,
    person: str | None,
    size: int | None,
    sources: tuple[str, ...],
    second_opinion: bool,
    skipped: bool,
    review: bool,
    anyway: bool,
    disputed: bool,
    run: str | None,
    batch_id: str | None,
    page: Path | None,
    csv: Path | None,
    importing: bool,
    replace: bool,
    status: bool,
    files: tuple[Path, ...],
) -> None:
    """Collect people's blind labels: anchors for the judge, or with --review the labels that settle a review.

    You label with single keys in the terminal, unless --page or --csv writes a file for it.

    A person's later label replaces their earlier one, and a skip removes it. A fault in any imported file stores
    nothing. A table is as old as its file, and never brings back a label that was replaced.
    """
    _check_usage(click.get_current_context())
    if importing != bool(files):
        raise click.UsageError("Files of labels go after --import.")
    if person is not None and not (person := person_name(well_formed(person))):
        raise click.UsageError("--as needs a name.")
    project = open_project(gate_file, tier)
    steps = NextSteps(project, gate_file, tier, run)
    _recover(project)
    if status:
        steps.status(judged_criteria(project, name))
        return
    if importing:
        _store(steps, read_submissions(project, files, person, anyway), replace)
        return

    exporting = bool(page or csv)
    if exporting:
        _check_export(project, csv)
    labeller = person or _own_name(project)
    enough: Callable[[Marked], bool] | None = None
    if batch_id:
        found: Sequence[Batch | None] = [find_batch(project, batch_id)]
    elif disputed:
        found = [_disputed(project, run, name)]
    elif review:
        found = [_review(steps, name, labeller, second_opinion, anyway, known=bool(person) or not exporting)]
    elif second_opinion:
        criterion = judged_criteria(project, name)[0]
        say(words.standing(shortfall(project, criterion)))
        found = [second_opinions(project, criterion, labeller, size, skipped)]
    elif skipped:
        found = _skipped(project, name, csv)
    else:
        criteria = _criteria_to_label(project, name, csv)
        found = anchor_batches(project, criteria, sources, size)
        enough = None if size or exporting else _enough_for_the_tier(project, criteria)
    batches = [batch for batch in found if batch]
    if not batches:
        return
    say(words.workload(batches))
    if exporting:
        _export(steps, batches, person, page, csv)
    else:
        _label_in_terminal(steps, batches, labeller, enough)


def _check_usage(context: click.Context) -> None:
    typed = {
        option.opts[-1].removeprefix("--")
        for option in context.command.params
        if isinstance(option, click.Option) and context.params[str(option.name)]
    }
    job = next(job for job in TAKES if job is None or job in typed)
    if stray := sorted(typed - TAKES[job] - ANY - {job}):
        jobs = " or ".join(f"--{other}" for other in TAKES if stray[0] in TAKES[other])
        raise click.UsageError(f"--{stray[0]} does not go with --{job}." if job else f"--{stray[0]} needs {jobs}.")


def _check_export(project: Project, csv: Path | None) -> None:
    if project.gate.privacy.hide_answers:
        raise CannotCheck(
            "`privacy.hide_answers` keeps answers out of files that are passed on. Label in the terminal."
        )
    if csv and csv.exists():
        raise CannotCheck(f"{csv} exists, and may hold labels. Import and remove it, or name another file.")


def _recover(project: Project) -> None:
    for found in recover(project):
        if isinstance(found, CannotCheck):
            say(str(found))
        else:
            submission, merge = found
            say(f"From labelling that was cut off, {words.stored(submission.person, merge)}")


def _criteria_to_label(project: Project, name: str | None, csv: Path | None) -> list[JudgedCriterion]:
    """Those that lack anchors, or all when none does. A table of pairs holds one criterion."""
    criteria = judged_criteria(project, name)
    shortfalls = {criterion.name: shortfall(project, criterion) for criterion in criteria}
    chosen = labelled_together([each for each in criteria if not shortfalls[each.name].enough] or criteria)
    if csv and chosen[0].scale.answers > 1:
        chosen = chosen[:1]
    say(*(words.standing(shortfalls[criterion.name]) for criterion in chosen))
    return chosen


def _skipped(project: Project, name: str | None, csv: Path | None) -> list[Batch]:
    batches = skipped_batches(project, judged_criteria(project, name))
    return batches[:1] if csv and batches[0].paired else batches


def _enough_for_the_tier(project: Project, criteria: list[JudgedCriterion]) -> Callable[[Marked], bool] | None:
    """None when the anchors are enough already, and so more were asked for."""
    tests = {criterion.name: enough_with(project, criterion) for criterion in criteria}

    def enough(given: Marked) -> bool:
        return all(
            test(mark for batch, _, mark in given if batch.criterion == name and mark != "skip")
            for name, test in tests.items()
        )

    return None if enough([]) else enough


def _own_name(project: Project) -> str:
    from gatekeeper.inputs.git import git

    with suppress(CannotCheck, OSError):
        if name := person_name(git(project.folder, "config", "user.name").decode(errors="replace")):
            return name
    try:
        return person_name(getpass.getuser())
    except (OSError, KeyError):
        raise CannotCheck("Say whose labels these are with --as NAME.") from None


def _disputed(project: Project, name: str | None, criterion_name: str | None) -> Batch | None:
    run = stored_check(project, name)
    for criterion in judged_criteria(project, criterion_name):
        if batch := open_disputes(project, criterion, doubtful_cases(run, criterion)):
            return batch
    say(f"The check {run.record.id} has no doubtful cases.")
    return None


def _review(steps: NextSteps, name: str | None, person: str, again: bool, anyway: bool, known: bool) -> Batch | None:
    """`known` says that `person` will label, and is not only exporting a file for others."""
    project = steps.project
    run = stored_check(project, steps.run)
    review = plan_review(project, run, name, person if again else None)
    if not review.examined:
        if run.record.verdict != "pass":
            raise CannotCheck(words.no_review(run.record))
        say(words.no_review(run.record))
        return None
    say(words.beyond_labels(run.record), *map(words.forecast, review.forecasts))
    if not anyway and review.forecasts and all(forecast.fewest for forecast in review.forecasts):
        raise CannotCheck("Add cases, or have a person approve the change. To label all the same, pass --anyway.")
    batch = review_batch(project, review, person if known else None)
    if batch is None and review.items:
        say(f"Only even splits are left, and {person} is part of them. Someone else can end them, with --as NAME.")
    elif batch is None and again:
        say(f"There is nothing that others have labelled and {person} has not.")
    elif batch is None:
        steps.finished_review(run.record, review)
    return batch


def _export(steps: NextSteps, batches: list[Batch], person: str | None, page: Path | None, csv: Path | None) -> None:
    from gatekeeper.reports import label_page, label_table

    def write(file: Path, content: bytes) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file.resolve(), content)

    if page:
        write(page, label_page.render(batches, person, steps.command("label", "--import").strip()))
        say(f"Wrote {page}. Open it in a browser, or send it to the people who will label. For each download, run:")
        say(steps.command("label", "--import", "FILE")[1:])
    if csv:
        write(csv, label_table.render(batches, person))
        labels = "`label`" if len(batches) == 1 else "each `label` column"
        say(f"Wrote {csv}. Fill in {labels}, and your name once under `person`. Each person needs a copy. Then run:")
        say(steps.command("label", "--import", str(csv))[1:])


def _label_in_terminal(
    steps: NextSteps, batches: list[Batch], person: str, enough: Callable[[Marked], bool] | None
) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise CannotCheck("Labelling with keys needs a terminal. Write a file with --page FILE or --csv FILE instead.")
    from gatekeeper.cli.label_keys import ask

    say("It ends sooner if the tier has enough." if enough else None)
    submissions = [Submission(batch, person) for batch in batches]
    with new_journal(steps.project.home) as journal:

        def keep(given: Marked) -> None:
            now = time.time_ns() // 10**6
            for each in submissions:
                marks = [(item, mark) for batch, item, mark in given if batch is each.batch]
                each.labels = [Submitted(item, GivenLabel(item.id, person, mark, now)) for item, mark in marks]
            write_given_labels(journal, (label.given for each in submissions for label in each.labels))

        ask(screens(batches), person, keep, enough)
        _store(steps, submissions, replace=True)


def _store(steps: NextSteps, submissions: list[Submission], replace: bool) -> None:
    merges = [store_submission(steps.project, submission, replace) for submission in submissions]
    say(*(words.stored(submission.person, merge) for submission, merge in zip(submissions, merges, strict=True)))
    if skips := [each.batch for each, merge in zip(submissions, merges, strict=True) if merge.skipped or merge.removed]:
        steps.skipped(skips[0])
    steps.after([submission.batch for submission in submissions])
