import compileall
import gc
import os
import signal

import pytest
from hypothesis import settings
from support.endpoint import FakeEndpoint
from support.github_api import FakeGitHub
from support.runner import Hub
from support.workspace import REPOSITORY, Workspace

# A shell starts a background job with these ignored, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

Workspace.forks = True
# Its idle threads spin, which takes a third of the time that numpy needs to load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    # Where PYTHONDONTWRITEBYTECODE is set, as in many images, every new interpreter would compile the package again.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(REPOSITORY / "gatekeeper", quiet=2)


def pytest_xdist_auto_num_workers():
    """One more than the cores, since some tests wait out a timeout or a retry."""
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ and hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0)) + 1
    return None


def pytest_collection_modifyitems(items):
    """Those that mostly wait come first, so that one worker gets them all and the others keep the cores busy."""
    items.sort(key=lambda item: item.path.parent.name not in ("products", "models", "user_code"))


def pytest_collection_finish():
    # Collections would otherwise walk every imported module again and again.
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def endpoint():
    with FakeEndpoint() as server:
        yield server


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "repositories") as server:
        yield server


@pytest.fixture
def hub(tmp_path, github):
    return Hub(tmp_path, github)


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    from support.browser import BROWSERS

    started = BROWSERS[request.param]()
    with started.driver:
        yield started


@pytest.fixture
def visit(browser, tmp_path_factory):
    """`visit(file, width=1100, dark=False)` gives a `support.browser.Page`. The test needs the `browser` marker."""
    from support.browser import visiting

    with visiting(browser, tmp_path_factory.mktemp("downloads")) as opening:
        yield opening
