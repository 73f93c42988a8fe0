"""Whole processes timed side by side, with their peak memory."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

from hbench.report.table import Format, Table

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


def once(*command, **options):
    """Linux counts the peak memory of the largest process, not the sum."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()[-3000:]}")
        return Measured(seconds, usage.ru_maxrss / 1024, output.read())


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
