import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """One cache for the whole run, so that each task is prepared once. It is never the user's own."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "hbench-home"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HBENCH_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))  # Loading a model's file adds its folder.


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HBENCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("HBENCH_MIRROR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data in HBENCH_MIRROR")
    return Path(folder)


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, which is quick, and returns its standard output. Errors are raised."""
    from hbench.cli.main import build_app

    def run(*arguments):
        capfd.readouterr()
        status = build_app()([str(argument) for argument in arguments], prog_name="hbench", standalone_mode=False)
        assert not status
        return capfd.readouterr().out

    return run


@pytest.fixture
def hbench_process():
    """Runs a command as a user does, for its exit status and its two streams."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "hbench", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, **options)

    return run
