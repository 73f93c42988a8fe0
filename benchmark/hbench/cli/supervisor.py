"""A parent process that outlives a crashing model, so that even a segmentation fault ends in a clear message."""

import faulthandler
import math
import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from typing import IO

from hbench._util.lifeline import CRASH_ADVICE, exit_with_parent, send_hints_to

ECHO_SECONDS = 1
GRACE_SECONDS = 3.0
"""Python sees Ctrl-C only between its own instructions, so a model in native code must be ended from outside."""
SHOW_CURSOR = "\x1b[?25h\n"
"""A progress bar that is killed leaves the cursor hidden."""
FORK_IS_SAFE = sys.platform != "darwin"
"""The system libraries of macOS, such as its look-up of proxies, can crash in a child that has not called exec."""
HANDOVER = "_HBENCH_SUPERVISOR"


def continue_in_child() -> None:
    """Returns in a child process. The parent waits, and exits as the child did. Call it before any thread starts."""
    if not hasattr(os, "fork"):
        return
    if handover := os.environ.pop(HANDOVER, None):
        parent, descriptor = map(int, handover.split())
        os.set_inheritable(descriptor, False)
        _begin_as_child(parent, os.fdopen(descriptor, "r+b", buffering=0))
        return
    hints = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - both processes hold it until they exit
    parent = os.getpid()
    child = os.fork() if FORK_IS_SAFE else _start_again(hints)
    if child == 0:
        _begin_as_child(parent, hints)
        return
    code, forced = _wait_for(child)
    hints.seek(0)
    hint = os.fsdecode(hints.read())
    if forced:
        print(SHOW_CURSOR if sys.stderr.isatty() else "", end="", file=sys.stderr)
        print(f"Interrupted. The model did not stop, so its process was ended. {hint}".strip(), file=sys.stderr)
        os._exit(128 + signal.SIGINT)
    if hint or (code < 0 and code != -signal.SIGINT):
        how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with the status {code} in mid-run"
        advice = "" if -code in (signal.SIGINT, signal.SIGTERM) else f" {CRASH_ADVICE}"
        print(f"Error: The process {how}.{advice}\n{hint}".strip(), file=sys.stderr)
    os._exit(128 - code if code < 0 else code or bool(hint))


def _wait_for(child: int) -> tuple[int, bool]:
    """Its exit code, and whether it had to be killed because it ignored Ctrl-C."""
    forced = False

    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)
        if number == signal.SIGINT and not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.setitimer(signal.ITIMER_REAL, GRACE_SECONDS)

    def force(*_: object) -> None:
        nonlocal forced
        forced = True
        pass_on(signal.SIGKILL, None)

    signal.signal(signal.SIGALRM, force)
    # Ctrl-C reaches both processes from a terminal, but only this one from `kill`.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return code, forced and code == -signal.SIGKILL


def _start_again(hints: IO[bytes]) -> int:
    """The same command in a new interpreter, which costs a second start-up."""
    os.set_inheritable(hints.fileno(), True)
    environment = {**os.environ, HANDOVER: f"{os.getpid()} {hints.fileno()}"}
    return os.posix_spawn(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)


def _begin_as_child(parent: int, hints: IO[bytes]) -> None:
    send_hints_to(hints)
    faulthandler.enable(all_threads=False)
    _interrupt_once()
    exit_with_parent(parent)


def _interrupt_once() -> None:
    """A terminal's Ctrl-C comes a second time through the parent, which would cut the cleaning up short."""
    latest = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal latest
        if time.monotonic() - latest > ECHO_SECONDS:
            latest = time.monotonic()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
