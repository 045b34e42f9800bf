import pytest

from tests.released.results import UNSET

pytest.register_assert_rewrite("tests.released.compare")


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch, tmp_path):
    """No rule file or colour setting of the user's may reach a test."""
    monkeypatch.chdir(tmp_path)
    for name in UNSET:
        monkeypatch.delenv(name, raising=False)
