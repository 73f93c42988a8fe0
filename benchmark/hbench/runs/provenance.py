"""When, with what and on what a run was made. Neither the user nor the machine is named."""

import os
import platform
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from hbench.runs.records import Provenance

LIBRARIES = (
    *("hbench", "numpy", "scipy", "scikit-learn", "polars", "pillow", "av", "soundfile"),
    *("torch", "transformers", "open_clip_torch", "timm", "peft", "braindecode", "pyriemann", "jax"),
)


def provenance(command: str | None) -> Provenance:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    return Provenance(started=started, command=command, versions=dict(_versions()), hardware=_hardware())


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def _hardware() -> dict[str, str]:
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", described.read_text()) if described.exists() else None
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": named[1] if named else platform.processor(),
        "cores": str(os.cpu_count()),
    }
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        hardware["gpu"] = f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
    return hardware
