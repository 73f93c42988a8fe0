"""A fold that learns gets the model loaded afresh, so that nothing in memory can come from another fold."""

import gc
import logging
import os
import sys
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from hbench._util.documents import to_json
from hbench._util.errors import ModelError
from hbench.models.code import drop_modules
from hbench.models.model import Model
from hbench.models.own_code import is_own
from hbench.models.pickled import Pickled, UnpicklableError

COLLECTING_SHARE = 0.05
"""Of the time. Only the garbage collector frees a module, which may hold a network."""


class Reloader:
    """It can be sent to another process."""

    def __init__(self, model: Model, kinds: Collection[str], shares: Collection[str]) -> None:
        self._shared = tuple(f"{name.removesuffix('.py')}." for name in shares)
        # An installed package is the user's if it defines the model, unless that is a library's estimator.
        built = [model.users_part(kind) for kind in kinds]
        defining = {type(one.inner).__module__.partition(".")[0] for one in built if not one.has("get_params")}
        self._packages = set() if model.is_trusted else defining & set(model.origin.packages)
        try:
            self._pickled = Pickled(model, self._is_reloaded, filter(self._is_shared, list(sys.modules)))
        except UnpicklableError as error:
            raise ModelError(
                f"Each fold needs a copy of the model and of all that it uses, and that cannot be pickled ({error}). "
                "Make that part inside the model's __init__, and give the class. If what lies beside the model holds "
                f"nothing learnt, you may instead {how_to_share(error.modules or ['__main__'])}"
            ) from error
        self._verdicts: dict[str, bool] = {}
        self._next_collection = 0.0

    def copy(self) -> Model:
        """Not yet loaded."""
        model: Model = self._pickled.load()[0]
        return model

    @contextmanager
    def afresh(self, original: Model) -> Iterator[Model]:
        """The user's modules run again. Afterwards the process has its modules, folder and variables as before."""
        if "target" in vars(original):
            original.unload()
            beside = {str(original.origin.folder / name) for name in original.origin.local_files()}
            drop_modules(name for name in self._loaded_modules() if vars(sys.modules[name]).get("__file__") in beside)
        self._free_memory()
        model, copied = self._pickled.load()
        names = {*self._loaded_modules(), *copied}
        hidden, variables = {name: sys.modules.pop(name) for name in names & sys.modules.keys()}, dict(os.environ)
        sys.modules.update(copied)
        try:
            with chdir(Path.cwd()):
                with _same_log_handlers():
                    original.load_again_as(model)
                yield model
        except ModelError as error:
            if module := self._being_imported(error):
                error.add_note(
                    f"Each fold runs your modules again. If {module} can run only once, and holds nothing learnt, "
                    + how_to_share([module])
                )
            raise
        finally:
            for name in (*self._loaded_modules(), *copied):
                sys.modules.pop(name, None)
            sys.modules.update(hidden)
            sys.path[:] = dict.fromkeys(sys.path)
            if variables != (now := dict(os.environ)):
                os.environ.update(variables)
                for name in now.keys() - variables.keys():
                    del os.environ[name]

    def _free_memory(self) -> None:
        if (start := time.monotonic()) > self._next_collection:
            gc.collect()
            self._next_collection = start + (time.monotonic() - start) / COLLECTING_SHARE

    def _is_shared(self, module: str) -> bool:
        return f"{module}.".startswith(self._shared)

    def _is_reloaded(self, module: str) -> bool:
        """Compiled code cannot run twice."""
        file = getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ".py"
        is_users = is_own(module) or module.partition(".")[0] in self._packages
        return is_users and not self._is_shared(module) and not str(file).endswith((".so", ".pyd"))

    def _loaded_modules(self) -> list[str]:
        """A script or a notebook is copied, and never run again."""
        for name in sys.modules.keys() - self._verdicts.keys():
            self._verdicts[name] = not name.endswith("main__") and bool(sys.modules[name]) and self._is_reloaded(name)
        return [name for name, is_reloaded in self._verdicts.items() if is_reloaded and name in sys.modules]

    def _being_imported(self, error: ModelError) -> str | None:
        frames = (frame for frame, _ in traceback.walk_tb(getattr(error.__cause__, "__traceback__", None)))
        modules = [frame.f_globals["__name__"] for frame in frames if frame.f_code.co_name == "<module>"]
        return next(filter(self._is_reloaded, reversed(modules)), None)


def how_to_share(names: list[str]) -> str:
    """The end of a sentence, with the line to add."""
    from shlex import quote

    options = " ".join(f"--shares {quote(name)}" for name in names)
    return f"say so with {options}, or with this line in the model's class:\n    shares = {to_json(names, 0)}"


@contextmanager
def _same_log_handlers() -> Iterator[None]:
    """A module that adds a handler has done so already, and every line would be logged once more for each fold."""
    loggers = (logging.root, *logging.root.manager.loggerDict.values())
    before = {logger: list(logger.handlers) for logger in loggers if isinstance(logger, logging.Logger)}
    yield
    for logger, handlers in before.items():
        if (added := set(logger.handlers) - set(handlers)) and len(logger.handlers) > len(added):
            for handler in added:
                logger.removeHandler(handler)
                handler.close()
