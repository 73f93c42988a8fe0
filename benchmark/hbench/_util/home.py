"""The folders that the environment names."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def home() -> Path:
    """The cache of downloads, frozen data and features, and the record of what models have learnt."""
    return Path(os.environ.get("HBENCH_HOME") or user_cache_path("hbench")).expanduser().absolute()


def mirror() -> Path | None:
    """A folder of upstream files, looked in before the network."""
    folder = os.environ.get("HBENCH_MIRROR")
    return Path(folder).expanduser().absolute() if folder else None
