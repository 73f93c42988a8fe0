import json
import struct
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hbench._util.errors import HbenchError
from hbench.formats.images import decode_image
from hbench.kinds.reading.paths import files_under
from own.labs import frozen, notes, press, refused, touch_lab, write_table, write_task

GREY = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
COLOUR = np.dstack([GREY, GREY // 2, 255 - GREY])


def decoded(image, form="PNG", **options):
    buffer = BytesIO()
    image.save(buffer, form, **options)
    return np.asarray(decode_image(buffer.getvalue(), "image"))


@pytest.mark.parametrize(
    ("pixels", "form"),
    [
        (GREY, "PNG"),
        *((GREY * np.uint16(257), form) for form in ("PNG", "TIFF", "PPM")),
        (GREY / np.float32(255), "TIFF"),
    ],
)
def test_grey_of_any_depth(pixels, form):
    np.testing.assert_array_equal(decoded(Image.fromarray(pixels), form), np.dstack([GREY] * 3))


def test_transparency_lies_on_white():
    opaque = GREY > 100
    image = Image.fromarray(np.dstack([COLOUR, opaque * np.uint8(255)]))
    np.testing.assert_array_equal(decoded(image), np.where(opaque[..., None], COLOUR, 255))


@pytest.mark.parametrize("form", ["PNG", "TIFF", "JPEG"])
def test_exif_rotation_is_applied_once(form):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = decoded(Image.fromarray(GREY), form, exif=exif, **({"quality": 100} if form == "JPEG" else {}))
    np.testing.assert_allclose(upright[..., 0].astype(int), np.rot90(GREY, -1), atol=2)


def test_a_huge_image_is_refused_before_it_is_decoded():
    with pytest.raises(HbenchError, match="50,000,000 pixels"):
        decode_image(b"P5 8000 8000 255 ", "huge.pgm")


def test_a_folder_for_each_class(cli):
    for number in range(12):
        folder = Path("images", ("soft foam", "wood")[number % 2], f"item{number // 4}")
        folder.mkdir(parents=True, exist_ok=True)
        press(number).save(folder / f"{number}.JPG")
    for litter in ("images/.DS_Store", "images/wood/Thumbs.db", "images/wood/._1.jpg", "images/wood/notes.txt"):
        Path(litter).write_text("x")
    text = {"wood": "Hard and grainy.", "Soft Foam": "It gives way."}
    write_task(kind="touch", folder="images", labels=["material"], prompts=["it feels like {}"], text=text)
    key = frozen().key
    [track] = key.manifest.tracks
    assert (track.name, track.classes, track.prompts) == ("material", ["soft foam", "wood"], ["it feels like {}"])
    row = key.table.filter(id="images/wood/item0/1.JPG").row(0, named=True)
    assert (row["material"], row["group"], row["text"]) == ("wood", "wood/item0", "Hard and grainy.")
    assert notes() == "Skipped, as no images: wood/notes.txt."
    [result] = json.loads(cli("evaluate", "classic", "--task", "task.toml", "--json"))["results"]
    assert (result["mode"], result["units"]) == ("trained", 6)


def test_several_tracks_with_gaps_and_prompts_of_their_own(cli):
    header, *rows = touch_lab()
    hardness = ["soft", "Soft", "soft", "hard", "hard", "hard", *[""] * 6]
    write_table([[*header, "Hardness"], *([*row, name] for row, name in zip(rows, hardness, strict=True))])
    write_task(kind="touch", table="table.csv", labels=["label", "hardness"], prompts={"hardness": ["so {}"]})
    track = frozen().key.manifest.tracks[1]
    assert (track.classes, track.prompts) == (["hard", "soft"], ["so {}"])
    assert "'Soft' as 'soft'" in notes()
    results = json.loads(cli("evaluate", "random", "--task", "task.toml", "--json"))["results"]
    assert [result["units"] for result in results] == [6, 3]


def test_one_fold_tests_everything_zero_shot(cli):
    touch_lab(4)
    refused("Too few groups", "folds = 1")
    write_task(kind="touch", table="table.csv", folds=1)
    [result] = json.loads(cli("evaluate", "random", "--task", "task.toml", "--json"))["results"]
    assert (result["mode"], result["units"]) == ("zero-shot", 2)


@pytest.mark.parametrize("name", ["gruop", "Groups", "Group ID", "group_name"])
def test_a_column_that_may_be_the_group_is_not_passed_over(name):
    rows = touch_lab()[1:]
    write_table([["file", "label", name], *rows])
    refused(f'columns = {{ group = "{name}" }}')
    write_table([["file", "label", "ground"], *rows])
    assert "Columns not used: ground" in notes()


@pytest.mark.parametrize("form", ["TIFF", "GIF", "PNG", "WEBP"])
def test_several_pages_or_frames_are_refused(form):
    with pytest.raises(HbenchError, match="several pages or frames"):
        decoded(press(0), form, save_all=True, append_images=[press(1)])
    assert decoded(press(0), form, save_all=True).shape == (72, 96, 3)


def test_a_preview_is_no_second_page():
    preview = press(0).reduce(4)
    assert decoded(press(0), "MPO", save_all=True, append_images=[preview]).shape == (72, 96, 3)
    preview = press(0).reduce(4)
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    assert decoded(press(0), "TIFF", save_all=True, append_images=[preview]).shape == (72, 96, 3)


def test_deep_grey_keeps_its_range_its_polarity_and_its_transparency():
    tags = {256: 2, 257: 1, 258: 12, 259: 1, 262: 1, 273: 122, 277: 1, 278: 1, 279: 3}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    tiff = b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + b"\xff\xf8\x00"
    assert np.asarray(decode_image(tiff, "12 bits"))[0, :, 0].tolist() == [255, 128]
    deep = Image.fromarray(GREY * np.uint16(257))
    np.testing.assert_array_equal(decoded(deep, transparency=5 * 257)[..., 0], np.where(GREY == 5, 255, GREY))
    np.testing.assert_array_equal(decoded(deep, "TIFF", tiffinfo={262: 0})[..., 0], 255 - GREY)


def test_twelve_bits_in_files_of_sixteen_are_refused():
    for number in range(len(touch_lab()) - 1):
        Image.fromarray(np.asarray(press(number))[..., 0] * np.uint16(16)).save(f"img/{number}.png")
    refused("nearly black", "16-bit")


def test_a_link_that_leads_back_up_is_not_followed():
    for name in ("a/10.png", "a/2/x.png", "a/__MACOSX/x.png"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    Path("a/2/up").symlink_to("..")
    assert files_under(Path("a")) == [Path("a/2/x.png"), Path("a/10.png")]


def test_faults_are_named_by_file_and_row():
    rows = touch_lab()
    write_table([*rows, ["img/0.png", "metal", "g0"]])
    refused("img/0.png has the label 'wood' in table.csv row 2 and 'metal' in table.csv row 14")
    write_table([*rows[:3], [rows[3][0], "", "g1"], *rows[4:]])
    refused("`label` is empty in table.csv row 4")
    write_table([*rows, ["C:\\lab\\img\\0.png", "wood", "g0"]])
    refused("(table.csv row 14)", "another computer")
    write_table(rows)
    press(0).resize((48, 36)).save("img/7.png", "JPEG", quality=85)
    refused("img/0.png (table.csv row 2) and img/7.png (table.csv row 9)", "correlates at 0.9")
    Path("img/3.png").write_bytes(Path("img/3.png").read_bytes()[:500])
    refused("img/3.png (table.csv row 5) is damaged")
