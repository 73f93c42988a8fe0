"""A fold may not read a file that another fold changed. No file is ever moved or deleted to see to that."""

# ruff: noqa: PTH100
import os
import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from hbench._util.errors import ModelError
from hbench.models.file_use import REPLACE, FileUse, changed_at, file_status
from hbench.models.given_files import content_of
from hbench.models.learnt import Learnt
from hbench.models.model import Model
from hbench.models.reloading import how_to_share


class _Stop(BaseException):
    """A model that caught an ordinary error would take the file for damaged, and might overwrite it."""


class RunFiles:
    """What one process knows of the files of one evaluation."""

    def __init__(self, model: Model, shares: Collection[str]) -> None:
        bases = {Path.cwd(), model.origin.folder.absolute()}
        self._shared = {os.path.realpath(base / Path(name).expanduser()) for base in bases for name in shares}
        self._loaded = {os.path.abspath(path): content_of(path) for path in model.loading.opened if changed_at(path)}
        self.given = dict(self._loaded)
        """The checksum of each file that was read and that no fold wrote."""
        self.label_free = set(map(os.path.abspath, model.loading.written))
        """Written where no label was in sight."""
        self.began = time.time_ns()

    @contextmanager
    def watching(self, tested: Learnt | None, trained: Learnt | None) -> Iterator["FoldFiles"]:
        """Stops at a file that was learnt from the `tested` task. What is written is learnt from the `trained` one."""
        for path, content in self._loaded.items():
            if tested and tested.has_file(content) and not self.is_shared(path):
                raise _learnt_error(path, tested)
        fold = FoldFiles(self, tested, trained)
        try:
            with fold.use.recording():
                yield fold
        except BaseException:
            if not fold.error:
                raise
        finally:
            fold.finish()
        if fold.error:
            raise fold.error

    def is_shared(self, path: str) -> bool:
        paths = [real := Path(os.path.realpath(path)), *real.parents] if self._shared else []
        return any(one == Path(shared) or fnmatch(str(one), shared) for shared in self._shared for one in paths)


class FoldFiles:
    def __init__(self, run: RunFiles, tested: Learnt | None, trained: Learnt | None) -> None:
        self._run, self._tested, self._trained = run, tested, trained
        self._name, self._began, self._process = secrets.token_hex(8), time.time_ns(), os.getpid()
        self._opened: dict[str, ModelError | None] = {}
        """Each with why it must not be read, which appending to it does not change."""
        self._written: dict[str, bool] = {}
        """Each with whether other folds could be told."""
        self._open_to_change: set[str] = set()
        self.use = FileUse(self._before_open, self._before_rename)
        self.error: ModelError | None = None

    def has_changed(self, path: str) -> bool:
        """Whether this fold changed the file, perhaps unseen. A change to one that it only reads is someone else's."""
        absolute = os.path.abspath(path)
        may_be_own = absolute in self._open_to_change or absolute not in self._run.given
        return may_be_own and not self.use.is_cached(absolute) and self._began <= changed_at(path) <= time.time_ns()

    def finish(self) -> None:
        changed = {*self._written, *filter(self.has_changed, self._opened)}
        if not self._trained:
            self._run.label_free |= changed
            return
        # A copy of a given file, such as a configuration, holds nothing learnt.
        for content in {*map(content_of, filter(_has_content, changed))}.difference(self._run.given.values()):
            self._trained.add_file(content)
        for path in self._written:
            if self._trained.writer_of(path)[0] == self._name:
                self._trained.end_writing(path)

    def _before_open(self, path: str, flags: int) -> None:
        if self.error:
            self._stop(self.error)
        if self._run.is_shared(path):
            return
        is_new = flags & (os.O_TRUNC | os.O_EXCL) or not _has_content(path)
        objection = self._opened[path] = None if is_new else self._opened.get(path) or self._objection_to(path)
        if objection and not flags & os.O_WRONLY:
            self._stop(objection)
        if flags & os.O_WRONLY or (is_new and flags & os.O_RDWR):
            self._written[path] = bool(self._trained and self._trained.begin_writing(path, self._name))
        elif not (is_new or path in self._written or self.has_changed(path)):
            self._run.given.setdefault(path, content_of(path))
        if flags & os.O_RDWR:
            self._open_to_change.add(path)

    def _before_rename(self, old: str, new: str) -> None:
        """A file that is not this fold's keeps its content, by which it is known."""
        if old in self._written or self.has_changed(old):
            self._before_open(new, REPLACE)
        elif self._written.pop(new, False) and self._trained:
            self._trained.end_writing(new)
        self._opened[new] = self._opened.get(old)

    def _objection_to(self, path: str) -> ModelError | None:
        if not (tested := self._tested) or self._written.get(path) is False:
            return None
        writer, is_of_this_task = tested.writer_of(path)
        if writer == self._name:
            return None
        content, run = content_of(path), self._run
        if path in self._written:  # Another fold has written it since.
            return _learnt_error(path, tested)
        if is_of_this_task:  # Its fold may have been killed, and the file be replaced some day.
            tested.add_file(content)
            tested.end_writing(path)
            return _learnt_error(path, tested)
        if self.has_changed(path):
            return _learnt_error(path, tested) if tested.has_file(content, since=self._began) else None
        if tested.has_file(content):
            return _learnt_error(path, tested)
        if not self._trained or path in run.label_free or run.given.get(path) == content or self.use.is_cached(path):
            return None
        if path in run.given:
            return _changed_error(path)
        if run.began <= changed_at(path) < self._began:  # An earlier fold wrote it unseen.
            self._trained.add_file(content)
            return _learnt_error(path, self._trained)
        return None

    def _stop(self, error: ModelError) -> None:
        """A pool of the model's own processes passes only an ordinary error on."""
        self.error = error
        raise _Stop if os.getpid() == self._process else error


def _has_content(path: str) -> bool:
    return bool((status := file_status(path)) and status.st_size)


def _learnt_error(path: str, learnt: Learnt) -> ModelError:
    shown = _shown(path)
    folder = shown.parent if shown.is_absolute() else Path(*shown.parts[:-1][:1])
    return ModelError(
        f"The model reads {shown}, which another training on {learnt.task} wrote. That training may have seen this "
        "fold's test items. Keep a checkpoint in `fold_dir`, an empty folder that a constructor gets by naming it. "
        "If the file holds nothing learnt from labels, as with a cache of frozen features or a log, "
        + how_to_share([f"{folder.as_posix()}/" if folder.name else shown.as_posix()])
    )


def _changed_error(path: str) -> ModelError:
    return ModelError(
        f"{_shown(path)} has changed since the run began, so the folds would not be of one model. Restore it. If the "
        f"change is harmless, {how_to_share([_shown(path).as_posix()])}"
    )


def _shown(path: str) -> Path:
    return Path(path).relative_to(Path.cwd()) if Path(path).is_relative_to(Path.cwd()) else Path(path)
