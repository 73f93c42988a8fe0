"""The run behind each of HapticCap's scores, in each suite."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from hbench.sdk import IN_BATCH
from hbench_baselines.papers.sources import Absent, Cost, Evaluation, Source, State
from hbench_baselines.retrieval.framework.settings import TABLE_7

MODEL = "hapticcap-framework"
AGREED, FULL = "agreed", "full"
ENCODER_NAMES = {"wavvec": "wav2vec2"}
TOO_LARGE_FOR_CORE = ("llama", "mistral")
# The whole-gallery tracks cost little beside the training, and make the run one that can be submitted.
EVERY_TRACK = ("all", "sensory", "emotional", "associative", "text-to-vibration", IN_BATCH)
FOLDS = 5
WEIGHTS = "the encoders' weights from the Hub"


@dataclass(frozen=True)
class Scale:
    tasks: Mapping[str, str]
    """By subset."""
    budget: Mapping[str, object]
    cost: Cost
    stand_in: str = ""
    requires: tuple[str, ...] = ()
    tracks: tuple[str, ...] = EVERY_TRACK


SCALES = {
    "papers": Scale(
        {AGREED: "hapticcap-agreed", FULL: "hapticcap"},
        {"pairs_per_signal": 1},
        Cost(
            FOLDS * 8 * 3600,
            f"{FOLDS} folds at 8 hours, the middle of the 4 to 12 that the paper gives for an A100. Our training "
            "caches the frozen layers and should need less, but has not been timed on a GPU.",
        ),
        requires=(WEIGHTS, "a GPU"),
    ),
    "core": Scale(
        {AGREED: "hapticcap-core-agreed", FULL: "hapticcap-core"},
        {"epochs": 2, "steps_per_epoch": 10, "batch_size": 64, "seconds": 2, "augment": False},
        Cost(2600, "Not measured: about 130 TFLOP with AST, on a CPU core assumed to sustain 50 GFLOP/s."),
        "The 159 signals of hapticcap-core, cut to 2 s and without augmented copies; 2 epochs of 10 batches of 64.",
        (WEIGHTS,),
    ),
    "demo": Scale(
        {AGREED: "demo-retrieval", FULL: "demo-retrieval"},
        {"tiny": True, "epochs": 1, "steps_per_epoch": 2, "seconds": 0.25, "augment": False},
        Cost(2, "As timed on one CPU core."),
        "Synthetic data, the same for both subsets; tiny encoders with random weights; two batches.",
        tracks=(IN_BATCH,),
    ),
}
# Wav2Vec2's later layers keep little but speech. With these settings and the cross-modal loss, the framework learns.
CORE_WITH_WAV2VEC2 = replace(
    SCALES["core"],
    budget={
        "text_depth": 4,
        "text_layers": 1,
        "vibration_depth": 1,
        "vibration_layers": 1,
        "speed": 8,
        "time_pooling": 16,
        "precision": "auto",
        "augment": False,
        "epochs": 3,
        "steps_per_epoch": 40,
        "batch_size": 64,
        "learning_rate": 3e-4,
        "temperature": 0.5,
    },
    cost=Cost(600, "As timed for T5 on one CPU core: from 5 minutes with bfloat16 instructions to 16 without."),
    stand_in="The 159 signals of hapticcap-core, without augmented copies; the encoders' first layers; 3 short epochs.",
)
# Every weight of the vibration encoder trains, so its input must be short.
CORE_FROM_SCRATCH = replace(
    CORE_WITH_WAV2VEC2,
    budget={
        name: value
        for name, value in {**CORE_WITH_WAV2VEC2.budget, "epochs": 2, "steps_per_epoch": 10}.items()
        if name not in ("vibration_depth", "vibration_layers", "time_pooling")
    },
    cost=Cost(1300, "As timed on one CPU core without bfloat16 instructions: AST 29 minutes, EnCodec 15."),
    stand_in="The 159 signals of hapticcap-core, sped up and without augmented copies; 2 epochs of 10 batches of 64.",
)


@dataclass(frozen=True)
class Runs:
    suite: str
    changes: Mapping[str, object]

    def of(self, encoders: str, subset: str = AGREED, **varied: object) -> Source | Absent:
        """`encoders` is a row's name, such as T5+WavVec. The framework's defaults are the paper's Table 7."""
        text, vibration = (ENCODER_NAMES.get(name, name) for name in encoders.lower().split("+"))
        if self.suite == "core" and text in TOO_LARGE_FOR_CORE:
            return Absent(State.not_run, "Needs a GPU, and a language model of billions of weights (--suite papers).")
        # Naming a default would set the run apart from an equal one.
        if "text_layers" in varied and varied["text_layers"] == TABLE_7[text, vibration].text_layers:
            del varied["text_layers"]
        scale = SCALES[self.suite]
        settings = {"text": text, "vibration": vibration, **varied}
        if self.suite == "core" and not varied.get("pretrained", True):
            scale = CORE_FROM_SCRATCH
        elif self.suite == "core" and vibration == "wav2vec2":
            scale = CORE_WITH_WAV2VEC2
        budget = {"loss": "paper", **scale.budget}
        run = Evaluation(
            MODEL, scale.tasks[subset], scale.cost, scale.stand_in, settings, budget, scale.tracks, scale.requires
        )
        return run.changed(self.changes)
