"""The TLV paper's Tables 1 to 3."""

from collections.abc import Mapping
from functools import partial

from hbench import Run
from hbench.sdk import needs_extra
from hbench_baselines.papers.declaration import Cell, Exhibit, Reading, exhibit, printed
from hbench_baselines.papers.sources import Absent, Calculation, Cost, Evaluation, Source, State
from hbench_baselines.papers.toy_table import toy_table, write_toy_table
from hbench_baselines.touch.tlv_link.settings import PAPER

TRACKS = {"Material": "material", "Hard/Soft": "hardness", "Rough/Smooth": "roughness"}
# alpha weighs the vision-language loss, and beta the touch-vision loss.
ABLATIONS = {
    "TLV-Link": {"alpha": PAPER.alpha, "beta": PAPER.beta},
    "-TV": {"alpha": PAPER.alpha, "beta": 0.0},
    "-VL": {"alpha": 0.0, "beta": PAPER.beta},
    "-(TV&VL)": {"alpha": 0.0, "beta": 0.0},
}
OTHERS = Absent(State.reported_only, "Other people's system, which hbench does not include.")
NO_TLV = Absent(
    State.not_run,
    "Needs the TLV data, of which we found no release. With such data, add --set table=PATH: a table with the columns "
    "touch, vision and text.",
)
WEIGHTS = "pretrained weights from the Hub"
GPU = "a GPU, with at least 7.2 GB of memory to train"
SECONDS_AN_IMAGE = 162e9 / 20e12
BY_OPERATIONS = "Not measured: ViT-L-14's 162 GFLOP an image, on a GPU assumed to sustain 20 TFLOP/s."
TEST_FRAMES, TRAINING_PAIRS = 29_879 + 8_085, 19_843
PASSES_A_PAIR = 6
"""Two towers, each forward, recomputed and backward."""
ON_A_CPU = {
    "backbone": "hf:google/siglip-base-patch16-224",
    "adapted_blocks": 2,
    "epochs": 3,
    "batch_size": 16,
    "learning_rate": 0.001,
    "recompute": False,
}
Recipes = dict[str, Source | Absent]
"""By the name of the row: OpenCLIP, and each of ABLATIONS."""


def _on_papers(changes: Mapping[str, object]) -> Recipes:
    testing = TEST_FRAMES * SECONDS_AN_IMAGE
    training = TRAINING_PAIRS * PAPER.epochs * PASSES_A_PAIR * SECONDS_AN_IMAGE
    on_frames = partial(Evaluation, task="touch-and-go", budget={"preprocess": "vit-lens"}, requires=(WEIGHTS, GPU))
    linked = partial(
        on_frames,
        "tlv-link",
        cost=Cost(training + testing, BY_OPERATIONS),
        stand_in="Trained on your table, which we cannot check against the TLV data.",
    )
    return {
        "OpenCLIP": on_frames(f"open_clip:{PAPER.backbone}", cost=Cost(testing, BY_OPERATIONS)),
        **{
            row: linked(varied=weights).changed(changes) if "table" in changes else NO_TLV
            for row, weights in ABLATIONS.items()
        },
    }


def _on_core(changes: Mapping[str, object]) -> Recipes:
    swapped = "PhysiCLeAR in place of Touch and Go, with its own classes, and SigLIP base in place of OpenCLIP."
    on_presses, timed = partial(Evaluation, task="physiclear", requires=(WEIGHTS,)), "As timed on one CPU core."
    linked = on_presses(
        "tlv-link",
        cost=Cost(1040, timed),
        stand_in=f"{swapped} A short training on its descriptions, by the touch-language loss alone: it has no camera.",
        budget=ON_A_CPU,
    ).changed(changes)
    # The table compares one backbone before and after LoRA, so both rows must have the same.
    backbone = str(linked.settings["backbone"])
    base = on_presses(
        backbone if backbone.startswith("hf:") else f"open_clip:{backbone}",
        cost=Cost(150, timed),
        stand_in=swapped if backbone == ON_A_CPU["backbone"] else f"{swapped} Changed by --set: backbone={backbone}.",
        budget={name: changes[name] for name in ("like", "preprocess") if name in changes},
    )
    no_camera = Absent(State.not_run, "Needs camera images, which PhysiCLeAR lacks.")
    return {"OpenCLIP": base, "TLV-Link": linked, "-TV": no_camera, "-VL": no_camera, "-(TV&VL)": linked}


def _on_demo(changes: Mapping[str, object]) -> Recipes:
    toy, cost = "Synthetic data and a tiny backbone with random weights", Cost(2, "As timed on one CPU core.")
    linked = partial(
        Evaluation,
        "tlv-link",
        "demo-touch",
        cost,
        f"{toy}, trained for two epochs on a synthetic table with camera images.",
        budget={
            "backbone": "tiny-random",
            "table": str(toy_table()),
            "epochs": 2,
            "batch_size": 12,
            "learning_rate": 0.01,
        },
        write_inputs=write_toy_table,
    )
    return {
        "OpenCLIP": Evaluation("open_clip:tiny-random", "demo-touch", cost, f"{toy}."),
        **{row: linked(weights).changed(changes) for row, weights in ABLATIONS.items()},
    }


def exhibits(suite: str, changes: Mapping[str, object]) -> list[Exhibit]:
    recipes = {"papers": _on_papers, "core": _on_core, "demo": _on_demo}[suite](changes)
    tables = printed("tlv")

    def accuracy(row: str, column: str, reported: str) -> Cell:
        return Cell(
            row, column, reported, recipes.get(row.partition(",")[0], OTHERS), partial(_accuracy, TRACKS[column])
        )

    chance = "Accuracy in percent. Chance is the best constant answer."
    gains = "The paper's brackets are gains over ImageBind or OpenCLIP."
    return [
        exhibit("Table 1", tables[1], accuracy, f"{chance} {gains}"),
        exhibit("Table 2", tables[2], _property),
        exhibit("Table 3", tables[3], accuracy, chance),
    ]


def _accuracy(track: str, run: Run) -> Reading:
    return Reading.of(run.result(run.plan.tasks[0].name, track).metrics["accuracy"])


def _property(row: str, column: str, reported: str) -> Cell:
    counted = Calculation(
        "LoRA's share of the parameters of ViT-L-14",
        _tuned_share,
        f"Counted on the image tower, without weights. The paper gives no rank; {PAPER.rank} is that of its authors' "
        "later code.",
    )
    ours: dict[str, Source | Absent] = {
        "Parameter tuning ratio": counted,
        "Training data": Absent(State.reported_only, "We found no release of the TLV data. The text also says 19,834."),
    }
    source = ours.get(column, Absent(State.reported_only, "A description, not a measurement."))
    return Cell(row, column, reported, source if row == "TLV-Link" else OTHERS, lambda share: Reading(f"{share:.2%}"))


def _tuned_share() -> float:
    with needs_extra("baselines", "Counting TLV-Link's parameters"):
        import open_clip
        import torch

        from hbench_baselines.touch.tlv_link.lora import with_lora

    with torch.device("meta"):
        tower = open_clip.CLIP(**open_clip.get_model_config(PAPER.backbone.partition("/")[0])).visual
    tower.requires_grad_(False)
    adapted = (with_lora(block, "attn", PAPER.rank) for block in tower.transformer.resblocks)
    tuned = sum(weight.numel() for block in adapted for weight in block.parameters() if weight.requires_grad)
    return float(tuned / (tuned + sum(weight.numel() for weight in tower.parameters())))
