"""Whole processes timed side by side, with their peak memory."""

import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass

from hbench.formats.rendering import Format, Table

REPEATS = int(os.environ.get("REPEATS", 3))


@dataclass
class Measured:
    seconds: float
    megabytes: float
    output: str

    @property
    def answer(self):
        """What the process printed on its last line, as JSON."""
        return json.loads(self.output.splitlines()[-1])


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss / 1024}", end="")
sys.exit(status != 0)
"""


def once(*command, **options):
    """Linux counts the peak memory of the largest process, not the sum."""
    done = subprocess.run(python("-S", "-c", LAUNCHER, *map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    output, _, cost = done.stdout.rpartition("\n")
    return Measured(*map(float, cost.split()), output)


def in_turns(commands, repeats=REPEATS, **options):
    """The median run of each command. They take turns, so that a busy moment falls on all alike."""
    rounds = [{name: once(*command, **options) for name, command in commands.items()} for _ in range(repeats)]
    medians = {name: statistics.median_low(runs[name].seconds for runs in rounds) for name in commands}
    return {name: next(runs[name] for runs in rounds if runs[name].seconds == medians[name]) for name in commands}


def python(*arguments):
    return [sys.executable, *arguments]


def hbench(*arguments):
    return python("-m", "hbench", *arguments)


def ratio_cells(ours, peer):
    times = (f"{ours.seconds:.2f}", f"{peer.seconds:.2f}", f"{peer.seconds / ours.seconds:.1f}x")
    return (*times, f"{ours.megabytes:.0f}", f"{peer.megabytes:.0f}", f"{peer.megabytes / ours.megabytes:.1f}x")


RATIO_COLUMNS = ("Ours s", "Peer s", "Speed", "Ours MB", "Peer MB", "Memory")


def show(title, columns, rows):
    Table(title, columns, rows).show(Format.markdown)
