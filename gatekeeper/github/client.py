"""GitHub's REST API: paging, rate limits and refusals."""

import json
import re
import time
from collections.abc import Iterator
from email.message import Message
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from pydantic import BaseModel, ValidationError

from gatekeeper.text.adapters import adapter
from gatekeeper.text.strings import shorten

TIMEOUT = 15
LONGEST_WAIT = 65
"""Seconds, over all of a run's requests. A rate limit that names no time asks for a minute."""
TRIES = 3
API_VERSION = "2022-11-28"
"""The next, 2026-03-10, has no `merge_commit_sha`, by which an approval follows its pull request into the merge."""
NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')

Shape = TypeVar("Shape", bound=BaseModel)


class GitHubError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Refused(GitHubError):
    """The token lacks a permission, or the thing does not exist. GitHub does not always say which."""


class User(BaseModel):
    login: str
    type: str = "User"


class Client:
    """A path that starts with `/` is under the API's root, and any other is under the repository."""

    def __init__(self, api: str, repository: str, token: str) -> None:
        self._api, self._repository, self._token = api, repository, token
        self._waited = 0.0

    def get(self, path: str, shape: type[Shape]) -> Shape:
        found: Shape = _read(self._request("GET", self._url(path))[0], shape)
        return found

    def pages(self, path: str, shape: type[Shape]) -> Iterator[Shape]:
        url: str | None = f"{self._url(path)}?per_page=100"
        seen = set()
        while url:
            if not url.startswith(f"{self._api}/") or url in seen:
                raise GitHubError("its next page is on another host, or is one that it already gave")
            seen.add(url)
            body, headers = self._request("GET", url)
            yield from _read(body, list[shape])  # type: ignore[valid-type]
            link = NEXT_PAGE.search(headers.get("link", ""))
            url = link[1] if link else None

    def send(self, method: str, path: str, **body: str) -> None:
        self._request(method, self._url(path), json.dumps(body).encode())

    def _url(self, path: str) -> str:
        return self._api + (path if path.startswith("/") else f"/repos/{self._repository}/{path}")

    def _request(self, method: str, url: str, body: bytes | None = None) -> tuple[bytes, Message]:
        if not self._token:
            raise GitHubError("the `token` input is empty")
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        headers |= {"User-Agent": "gatekeeper", "X-GitHub-Api-Version": API_VERSION}
        request = Request(url, body, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        for attempt in range(1, TRIES + 1):
            try:
                with urlopen(request, timeout=TIMEOUT) as reply:
                    return reply.read(), reply.headers
            except HTTPError as error:
                problem, wait = _diagnose(error, method)
            except (OSError, HTTPException) as error:
                raise GitHubError(f"GitHub did not answer ({error})") from None
            if wait is None or attempt == TRIES or self._waited + wait > LONGEST_WAIT:
                break
            self._waited += wait
            time.sleep(wait)
        raise problem


def _diagnose(error: HTTPError, method: str) -> tuple[GitHubError, float | None]:
    """What went wrong, and how long to wait if another try can help."""
    try:
        said = shorten(str(json.loads(error.read())["message"]), 200)
    except (ValueError, LookupError, TypeError, OSError, HTTPException):
        said = str(error.reason)
    status, after, reset = error.code, error.headers.get("retry-after", ""), error.headers.get("x-ratelimit-reset", "")
    spent = error.headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (after or spent or "rate limit" in said.lower())):
        wait = 60.0
        if after.isdigit():
            wait = int(after)
        elif spent and reset.isdigit():
            wait = int(reset) - time.time()
        return GitHubError("GitHub's rate limit was reached", status), max(wait, 1)
    message = f"GitHub answered {status} ({said})"
    if status in (403, 404):
        return Refused(message, status), None
    # A POST that failed may have worked all the same, and another would post twice.
    return GitHubError(message, status), 1 if status >= 500 and method != "POST" else None


def _read(body: bytes, shape: Any) -> Any:
    try:
        return adapter(shape).validate_json(body)
    except ValidationError:
        raise GitHubError("GitHub's answer was not in the expected form") from None
