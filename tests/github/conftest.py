import pytest
from support.github_api import FakeGitHub
from support.runner import Hub


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "repositories") as server:
        yield server


@pytest.fixture
def hub(tmp_path, github):
    return Hub(tmp_path, github)
