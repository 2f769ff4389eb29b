"""Who may clear a `review`, and how they say so."""

from collections import defaultdict
from urllib.parse import quote

from pydantic import BaseModel

from gatekeeper.domain.record import Approval
from gatekeeper.github.client import Client, Refused, User
from gatekeeper.github.event import Event, PullRequest


class Review(BaseModel):
    user: User | None = None
    state: str
    body: str | None = None
    commit_id: str | None = None
    submitted_at: str | None = None


class Access(BaseModel):
    permission: str


def phrase(commit: str, gate: str) -> str:
    """The whole hash, because a short one can be forged, and the gate, because each has its own reasons."""
    return " ".join(f"/gatekeeper accept {commit} {gate}".split())


def reviewed_pull_request(client: Client, event: Event) -> PullRequest | None:
    """An approval follows its pull request into the merge queue and the merge, which would otherwise ask again."""
    if number := event.queued_pull_request:
        return client.get(f"pulls/{number}", PullRequest)
    if event.name == "push":
        pulls = client.pages(f"commits/{event.sha}/pulls", PullRequest)
        merged = (pull for pull in pulls if pull.merged_at and pull.merge_commit_sha == event.sha)
        return next((pull for pull in merged if f"refs/heads/{pull.branch}" == event.ref), None)
    return event.pull_request


def find_approval(client: Client, pull: PullRequest, gate: str) -> Approval | None:
    standing: dict[str, list[Review]] = defaultdict(list)
    for review in client.pages(f"pulls/{pull.number}/reviews", Review):
        if review.user is None or review.user.type == "Bot" or review.user.login.lower() == pull.author.lower():
            continue
        if review.state == "APPROVED":
            standing[review.user.login].append(review)
        elif review.state in ("CHANGES_REQUESTED", "DISMISSED"):
            standing.pop(review.user.login, None)
    wanted = phrase(pull.head, gate)
    for login, reviews in standing.items():
        # A force-push can move `commit_id`, and anyone with write access can edit a body, so both must agree.
        named = [review for review in reviews if review.commit_id in (None, pull.head) and _says(review, wanted)]
        if named and _can_write(client, login):
            return Approval(login, pull.head, named[-1].submitted_at or "")
    return None


def _says(review: Review, wanted: str) -> bool:
    """On a line of its own, so that quoting or discussing the phrase does nothing."""
    return any(" ".join(line.strip().strip("`").split()) == wanted for line in (review.body or "").splitlines())


def _can_write(client: Client, login: str) -> bool:
    try:
        return client.get(f"collaborators/{quote(login, safe='')}/permission", Access).permission in ("admin", "write")
    except Refused as error:
        if error.status == 404:
            return False
        raise
