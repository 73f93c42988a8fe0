"""The parent process, both where it forks and where, as on macOS, it starts the command again."""

import subprocess
import sys

import pytest

PROGRAM = """
import ctypes, os, sys
from hbench._util import lifeline
from hbench.cli import supervisor
supervisor.FORK_IS_SAFE = sys.argv[1] == "fork"
print("started", flush=True)
supervisor.continue_in_child()
assert supervisor.HANDOVER not in os.environ
print(input(), flush=True)
exec(sys.argv[2])
"""


@pytest.mark.parametrize(("way", "starts"), [("fork", 1), ("exec", 2)])
@pytest.mark.parametrize(
    ("ending", "status", "words"),
    [
        ("sys.exit(3)", 3, ()),
        ("lifeline.leave_hint('Resume it.'); ctypes.string_at(0)", 139, ("ended by SIGSEGV", "Resume it.")),
    ],
)
def test_the_child_has_the_streams_and_the_parent_reports_its_end(way, starts, ending, status, words):
    command = [sys.executable, "-c", PROGRAM, way, ending]
    done = subprocess.run(command, input="typed\n", capture_output=True, text=True, timeout=60, check=False)
    assert (done.returncode, done.stdout.split()) == (status, ["started"] * starts + ["typed"])
    assert all(word in done.stderr for word in words) and bool(done.stderr) == bool(words)


@pytest.mark.parametrize(
    "stuck", ["hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)", "signal.signal(2, signal.SIG_IGN); time.sleep(99)"]
)
def test_ctrl_c_ends_a_model_that_is_in_native_code_or_ignores_it(stuck):
    program = "from hbench.cli import supervisor; supervisor.GRACE_SECONDS = 0.2" + PROGRAM
    interrupt = "threading.Timer(0.3, os.killpg, (0, signal.SIGINT)).start()"
    ending = f"import hashlib, signal, threading, time; lifeline.leave_hint('Resume it.'); {interrupt}; {stuck}"
    command = [sys.executable, "-c", program, "fork", ending]
    options = {"capture_output": True, "text": True, "timeout": 30, "start_new_session": True}
    done = subprocess.run(command, input="\n", check=False, **options)
    assert done.returncode == 130 and done.stderr.startswith("Interrupted.") and done.stderr.endswith("Resume it.\n")
