"""The benchmark suite for touch."""

from typing import TYPE_CHECKING

from hbench._util.lazy import lazy_names

if TYPE_CHECKING:
    from hbench._util.errors import HbenchError as HbenchError
    from hbench.comparison import compare as compare
    from hbench.core.inputs import Signal as Signal, TouchPair as TouchPair, VibrationPair as VibrationPair
    from hbench.core.registry import BuiltIn as BuiltIn
    from hbench.core.results import Result as Result
    from hbench.core.task import Task as Task
    from hbench.exchange.given_predictions import score as score
    from hbench.exchange.loaded_task import load_task as load_task
    from hbench.formats.images import read_image as read_image
    from hbench.models.origins import probe as probe
    from hbench.runs.evaluation import evaluate as evaluate, resume as resume
    from hbench.runs.fitting import fit as fit
    from hbench.runs.run import Run as Run, load_run as load_run
    from hbench.tabulation.paper_table import table as table
else:
    __all__, __getattr__ = lazy_names(__file__)
    __dir__ = __all__.copy
