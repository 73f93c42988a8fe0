"""PhysiCLeAR's labels, from the tables in upstream's constants.py."""

import ast
import json
from pathlib import Path
from typing import Any

import polars as pl

from hbench import HbenchError

TABLES = ("MATERIALS", "DESCRIPTIONS", "HARDNESS_RANK", "HARDNESS_MAP", "ROUGHNESS_RANK", "ROUGHNESS_MAP")

# Upstream calls each of these things' parts an object of its own, as in `scissor_blade` and `scissor_handle`.
# The ripe and the unripe avocado may be one fruit on two days.
ITEMS_WITH_PARTS = (
    "avocado",
    "bread_knife",
    "controller",
    "feather_duster",
    "hairbrush",
    "lanyard",
    "pen",
    "rice_spatula",
    "scissor",
    "sponge",
    "strainer",
    "toilet_brush",
    "toothbrush",
    "tv_remote",
)


def item_of(name: str) -> str:
    return next((item for item in ITEMS_WITH_PARTS if name.startswith(f"{item}_")), name)


def read_objects(path: Path) -> pl.DataFrame:
    """One row for each labelled object, from constants.py or from the same tables as JSON."""
    try:
        tables = json.loads(path.read_bytes()) if path.suffix == ".json" else _literal_tables(path)
        rows = [_labels(tables, name) for name in tables["MATERIALS"]]
    except (ValueError, SyntaxError, LookupError, TypeError) as error:
        raise HbenchError(
            f"{path} does not hold PhysiCLeAR's label tables ({error!r}). Replace it with upstream's constants.py."
        ) from None
    return pl.DataFrame(rows)


def _literal_tables(path: Path) -> dict[str, Any]:
    """The file is downloaded code, so it is parsed and never run."""
    return {
        target.id: ast.literal_eval(statement.value)
        for statement in ast.parse(path.read_bytes()).body
        if isinstance(statement, ast.Assign)
        for target in statement.targets
        if isinstance(target, ast.Name) and target.id in TABLES
    }


def _labels(tables: dict[str, Any], name: str) -> dict[str, str]:
    def level(quality: str) -> str:
        # JSON turns the integer keys into text.
        names: dict[int, str] = {int(rank): level for rank, level in tables[f"{quality}_MAP"].items()}
        return names[tables[f"{quality}_RANK"][name]]

    short = name.removeprefix("physiclear_")
    return {
        "object": short,
        "item": item_of(short),
        "material": tables["MATERIALS"][name],
        "hardness": level("HARDNESS"),
        "roughness": level("ROUGHNESS"),
        "text": tables["DESCRIPTIONS"][name][0],
    }
