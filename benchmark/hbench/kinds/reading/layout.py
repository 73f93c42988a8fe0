"""Which files of a `datasets` folder or a Hub data set are its tables, and of which split. Nothing in it is run."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec
from msgspec import Struct

from hbench._util.errors import HbenchError, unknown_name
from hbench.formats.tables import COLUMNAR
from hbench.kinds.reading.lab_split import ROLES

T = TypeVar("T")
Fetch = Callable[[str], Path]
"""From a file's name in the data set to its place on this machine."""

TEXT_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson")
MAX_INDEX_BYTES = 1_000_000


class _Shard(Struct):
    filename: str


class _State(Struct):
    shards: list[_Shard] = msgspec.field(name="_data_files")


class _Splits(Struct):
    splits: list[str]


class _DataFiles(Struct):
    split: str
    path: str | list[str]


class _Config(Struct):
    config_name: str = "default"
    default: bool = False
    data_dir: str = ""
    data_files: str | list[str | _DataFiles] = "**"


class _Card(Struct):
    configs: list[_Config] = []


def data_files(names: Sequence[str], fetch: Fetch, config: str) -> dict[str, str | None]:
    """Those of the configuration, each with its split if the data set states one."""
    card = _index(fetch("README.md"), _Card) if "README.md" in names else _Card()
    if card.configs or config:
        return _of_config(names, _chosen(card.configs, config))
    if "dataset_dict.json" in names:
        folders: dict[str, str | None] = {f"{s}/": s for s in _index(fetch("dataset_dict.json"), _Splits).splits}
    elif "state.json" in names and any(name.endswith(".arrow") for name in names):
        folders = {"": None}
    else:
        return dict.fromkeys(names)
    return {
        _among(names, folder + shard.filename): split
        for folder, split in folders.items()
        for shard in _index(fetch(_among(names, f"{folder}state.json")), _State).shards
    }


def tables_among(files: dict[str, str | None]) -> dict[str, str | None]:
    """Lists of recordings come first, since the recordings may be tables too."""
    paths = {name: PurePosixPath(name.lower()) for name in files}
    choices = (
        [name for name, path in paths.items() if is_metadata(name) and path.suffix in COLUMNAR + TEXT_TABLES],
        [name for name, path in paths.items() if path.suffix in COLUMNAR],
        [name for name, path in paths.items() if path.suffix in TEXT_TABLES],
    )
    return {name: files[name] or split_in(name) or _split_of_file(name) for name in next(filter(None, choices), [])}


def is_metadata(name: str) -> bool:
    return PurePosixPath(name).stem.lower() == "metadata"


def split_in(name: str) -> str | None:
    """The first folder on a path that is called like a split."""
    return next((part for part in name.split("/")[:-1] if part.lower() in ROLES), None)


def _split_of_file(name: str) -> str | None:
    return next((word for word in re.split(r"[-._ /0-9]+", name.lower()) if word in ROLES), None)


def _among(names: Sequence[str], name: str) -> str:
    if name not in names:
        raise HbenchError(f"The data set lacks its file {name}. Copy or save it again.")
    return name


def _index(path: Path, shape: type[T]) -> T:
    """A JSON file, or the YAML at the top of a README."""
    if path.stat().st_size > MAX_INDEX_BYTES:
        raise HbenchError(f"{path} is larger than {MAX_INDEX_BYTES // 10**6} MB, which is the limit.")
    try:
        if path.suffix == ".json":
            return msgspec.json.decode(path.read_bytes(), type=shape)
        header = re.match(r"\s*---\n(.*?)\n---", path.read_text("utf-8-sig", "replace"), re.DOTALL)
        return msgspec.convert((header and msgspec.yaml.decode(header[1])) or {}, shape)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise HbenchError(f"{path} does not describe a data set ({cause}). Correct it, or save it again.") from None


def _chosen(configs: list[_Config], wanted: str) -> _Config:
    known = {config.config_name: config for config in configs}
    if wanted and wanted not in known:
        raise unknown_name("configuration in the data set's README.md called", wanted, known)
    usual = [name for name, config in known.items() if config.default or name == "default" or len(known) == 1]
    if not (wanted or usual):
        raise HbenchError(
            f"The data set has the configurations {', '.join(known)}. Choose one in task.toml:\n"
            f"config = {msgspec.json.encode(configs[0].config_name).decode()}"
        )
    return known[wanted or usual[0]]


def _of_config(names: Sequence[str], config: _Config) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for entry in [config.data_files] if isinstance(config.data_files, str) else config.data_files:
        split, paths = (None, entry) if isinstance(entry, str) else (entry.split, entry.path)
        for path in [paths] if isinstance(paths, str) else paths:
            pattern = PurePosixPath(config.data_dir, path).as_posix().replace("**/", "**")
            # One star stays within a folder.
            within = (name for name in names if "**" in pattern or name.count("/") == pattern.count("/"))
            if not (matches := [name for name in within if fnmatchcase(name, pattern)]):
                raise HbenchError(f"No file of the data set matches {path}, which its README.md names. Correct that.")
            for name in matches:
                if found.setdefault(name, split) != split:
                    raise HbenchError(f"The data set's README.md puts {name} in two splits. Keep it in one.")
    return found
