"""`hbench tlv`. Commands import what they need only when they run."""

from pathlib import Path
from typing import Annotated

import typer

from hbench.sdk import needs_extra, options, say, some_of

app = typer.Typer(name="tlv", help="Build a training table, and train TLV-Link on it.", no_args_is_help=True)


@app.command("build-table")
def build_table(
    videos: Annotated[Path, typer.Argument(help="A folder with one folder for each recording.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the frames and table.jsonl go.")],
    captions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of `recording` and `text`. Without it: frames only.")
    ] = None,
    touch_video: Annotated[str, typer.Option(help="The tactile video's name in each folder.")] = "gelsight.mp4",
    vision_video: Annotated[str, typer.Option(help="The camera video's name in each folder.")] = "video.mp4",
    touch_only: Annotated[bool, typer.Option("--touch-only", help="There are no camera videos.")] = False,
    peak_from_vision: Annotated[
        bool, typer.Option("--peak-from-vision", help="Find the contact in the camera video, not the tactile one.")
    ] = False,
    idle_frame: Annotated[int, typer.Option(min=0, help="A frame without contact, counted from 0.")] = 39,
) -> None:
    """Take a frame of contact and a frame without from each pair of videos, and join them with captions."""
    from hbench_baselines.touch.tlv_link import builder

    layout = builder.Layout(touch_video, None if touch_only else vision_video, peak_from_vision, idle_frame)
    built = builder.build_table(videos, out, captions, layout)
    if built.never_idle:
        say(f"Frame {idle_frame} is the contact itself, and gives no no-contact row, in: {some_of(built.never_idle)}.")
    if captions is None:
        say(f"The frames are in {out}. Describe each contact in a table of `recording` and `text`, for --captions.")
        return
    if built.uncaptioned:
        say(f"Without a caption, and so without a contact row: {some_of(built.uncaptioned)}.")
    say(f"Wrote {built.rows:,} rows.")
    print(out / builder.TABLE)


@app.command()
def train(
    table: Annotated[Path, typer.Argument(help="A table of `touch` and `text`, with an optional `vision` and `item`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .safetensors checkpoint, saved after each epoch.")],
    small: Annotated[bool, typer.Option("--small", help="Start from the settings of tlv-link-small.")] = False,
    changes: options.Settings = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="For LoRA's start and the order of the pairs.")] = 0,
    device: options.Device = None,
) -> None:
    """Train TLV-Link. The same command again resumes it."""
    from hbench_baselines.touch.tlv_link.settings import PAPER, SMALL
    from hbench_baselines.touch.tlv_link.table import Table

    settings = (SMALL if small else PAPER).changed(options.parse_settings(changes))
    pairs = Table(table)
    with needs_extra("baselines", "TLV-Link"):
        from hbench_baselines.torch_support import choose_device
        from hbench_baselines.touch.tlv_link.backbone import backbone_loader
        from hbench_baselines.touch.tlv_link.checkpoint import train_to

        backbone = backbone_loader(settings, choose_device(device))()
    train_to(out, backbone, settings, pairs, seed)
    say(f"Evaluate it with: hbench evaluate tlv-link --set checkpoint={out}")
    print(out)
