"""Sets up .venv and runs every check: python3 tests/run.py [arguments for pytest]"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
STEPS = [
    ["python", "-m", "pip", "install", "--quiet", "--editable", ".[test]"],
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["lint-imports"],
    ["deptry", "benchmark", "tasks", "baselines", "leaderboard", "tests"],
    ["mypy"],
    ["pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal", *sys.argv[1:]],
]

if __name__ == "__main__":
    if not PROGRAMS.exists():
        venv.create(PROGRAMS.parent, with_pip=True)
    # The tests run side by side, so each keeps to one thread.
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    for program, *arguments in STEPS:
        print(">", program, *arguments, flush=True)
        if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT, env=environment):
            sys.exit(status)
