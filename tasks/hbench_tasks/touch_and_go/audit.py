"""What a model that was trained on Touch and Go's own training lists already knows of the test lists."""

import polars as pl

from hbench.sdk import AnswerKey, Finding
from hbench_tasks.touch_and_go.lists import read_list


def training_overlap(key: AnswerKey) -> list[Finding]:
    train, test, rough = (read_list(name) for name in ("train.txt", "test.txt", "test_rough.txt"))
    videos, shared = test["video"].n_unique(), len(set(test["video"]) & set(train["video"]))
    nearest = test.join_asof(train, on="frame", by="video", strategy="nearest", check_sortedness=False)
    copied = nearest["label"].eq_missing(nearest["label_right"]).sum() / len(test)
    in_train = len(rough.join(train, on=["video", "frame"], how="semi"))
    in_rough_train = len(test.join(read_list("train_rough.txt"), on=["video", "frame"], how="semi"))
    commonest = rough.group_by("video", "label").len().group_by("video").agg(pl.col("len").max())
    by_video = commonest["len"].sum() / len(rough)
    return [
        Finding(
            topic="training lists",
            text=f"{shared} of the {videos} test videos are also in the official training list. Without any pixels, "
            f"the training label nearest in time is right for {copied:.1%} of the material frames. A model that was "
            "trained on Touch and Go is not zero-shot here.",
            figures={"shared_videos": shared, "nearest_label_accuracy": round(float(copied), 6)},
        ),
        Finding(
            topic="training lists",
            text=f"{in_train:,} of the {len(rough):,} roughness test frames are in the material training list, and "
            f"{in_rough_train:,} of the {len(test):,} material test frames are in the roughness training list.",
            figures={"roughness_frames_in_training": in_train, "material_frames_in_training": in_rough_train},
        ),
        Finding(
            topic="recordings",
            text=f"Knowing only which of the {len(commonest)} videos a frame is from gives an accuracy of "
            f"{by_video:.1%} on roughness.",
            figures={"roughness_from_video": round(float(by_video), 6)},
        ),
    ]
