import pytest


@pytest.fixture
def no_mirror(monkeypatch, empty_home):
    monkeypatch.delenv("HBENCH_MIRROR", raising=False)
