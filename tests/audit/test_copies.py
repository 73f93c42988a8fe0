from io import BytesIO

import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import resample_poly

from hbench.core.inputs import Signal
from hbench.kinds.eeg import duplicates as trials
from hbench.kinds.retrieval.duplicates import find_copies
from hbench.kinds.touch import duplicates as images

RATE = 8000


def noise(seed):
    return np.random.RandomState(seed).randn(RATE)


def bursts(seed):
    """All on one carrier, as an actuator's signals are."""
    return np.random.RandomState(seed).rand(20).repeat(RATE // 20) ** 3 * np.sin(
        2 * np.pi * 170 * np.arange(RATE) / RATE
    )


DISGUISES = {
    "equal": lambda wave: (wave, RATE),
    "rescaled, inverted and offset": lambda wave: (0.3 - 1e-3 * wave, RATE),
    "reversed": lambda wave: (wave[::-1], RATE),
    "rolled": lambda wave: (np.roll(wave, 3333), RATE),
    "padded": lambda wave: (np.pad(wave, (4321, 99)), RATE),
    "delayed and cut": lambda wave: (np.pad(wave, (701, 0))[:RATE], RATE),
    "faster rate": lambda wave: (resample_poly(wave, 441, 80), 44100),
    "slower rate": lambda wave: (resample_poly(wave, 1, 8), 1000),
    "all at once": lambda wave: (-2 * resample_poly(np.roll(wave, 1001)[::-1], 2, 1), 2 * RATE),
}


TIME = np.arange(RATE) / RATE
CARRIER = np.sin(2 * np.pi * 170 * TIME)


def tone(seed):
    """Takes of one tone, which correlate at over 0.999."""
    return CARRIER + 0.02 * noise(seed)


def click(seed):
    """Free of noise. Each correlates with the next at 0.99."""
    return CARRIER * np.exp(-TIME / (0.01 * 1.3**seed))


DISGUISES["8 bits"] = lambda wave: (np.round(127 * wave / np.abs(wave).max()), RATE)


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("make", [noise, bursts, tone, click])
def test_a_disguised_signal_is_found_and_nothing_else(make, disguise):
    signals = {f"s{seed}": Signal.of(make(seed), RATE) for seed in range(6)}
    signals["x"] = Signal.of(*DISGUISES[disguise](make(3)))
    assert [copy[:2] for copy in find_copies(signals)] == [("s3", "x")]


def test_a_copy_is_found_among_more_like_signals_than_are_checked():
    signals = {f"s{seed}": Signal.of(bursts(seed), RATE) for seed in range(60)}
    signals["x"] = Signal.of(*DISGUISES["delayed and cut"](bursts(3)))
    assert [copy[:2] for copy in find_copies(signals)] == [("s3", "x")]
    assert not any("samples" in vars(signal) for signal in signals.values())


@given(
    st.lists(st.tuples(st.lists(st.floats(-1e6, 1e6), min_size=1), st.sampled_from([1, 50, 2001, 44100])), max_size=4)
)
def test_any_signals_give_correlations_in_range(waves):
    copies = find_copies({str(number): Signal.of(*wave) for number, wave in enumerate(waves)})
    assert all(one < other and 0.98 <= likeness.correlation <= 1 for one, other, likeness in copies)


def frame(seed, depth):
    """A sensor's fixed background and markers, a faint imprint, and the camera's noise."""
    down, across = np.mgrid[:120, :160]
    markers = 60 * ((down % 12 < 3) & (across % 12 < 3))
    background = np.dstack([90 + across / 2, 100 + down / 2, 170 - across / 3]) - markers[..., None]
    random = np.random.RandomState(seed)
    imprint = depth * gaussian_filter(random.randn(120, 160, 1), 2)
    return Image.fromarray((background + imprint + random.normal(0, 1.5, (120, 160, 3))).astype(np.uint8))


def test_frames_that_look_alike_are_no_copies_and_a_re_encoded_one_is():
    frames = {f"f{seed:02}": frame(seed, 40 * (seed < 12)) for seed in range(24)}
    buffer = BytesIO()
    frames["f01"].save(buffer, "JPEG", quality=80)
    frames |= {"jpeg": Image.open(buffer).convert("RGB"), "large": frames["f02"].resize((224, 224))}
    frames |= {"same": frames["f20"].copy(), "own group": frames["f03"].copy()}
    groups = {name: name for name in frames} | {"own group": "f03"}
    found = [copy[:2] for copy in images.find_copies(frames.items(), groups)]
    assert found == [("f01", "jpeg"), ("f02", "large"), ("f20", "same")]


def test_two_takes_of_one_press_are_no_copies():
    frames = {f"f{seed:02}": frame(seed, 80) for seed in range(12)}
    for name in ("take", "retake"):
        noise = np.random.RandomState(len(name)).normal(0, 3, (120, 160, 3))
        frames[name] = Image.fromarray((np.asarray(frame(99, 80)) + noise).clip(0, 255).astype(np.uint8))
    frames["brighter"] = frames["f03"].point(lambda level: level + 4)
    assert [copy[:2] for copy in images.find_copies(frames.items(), {name: name for name in frames})] == [
        ("brighter", "f03")
    ]


def test_plain_images_of_near_colours_are_no_copies():
    plain = {str(level): Image.new("RGB", (8, 8), (level, 9, 9)) for level in (10, 11, 90, 150, 200, 250)}
    assert images.find_copies(plain.items(), {name: name for name in plain}) == []


def test_a_repeated_trial_is_found_and_flat_ones_are_not():
    one, other = np.random.RandomState(0).randn(2, 5, 2, 8).astype(np.float32)
    one[0] = other[0] = 0
    other[4] = one[2]
    [copy] = (copy for copy in trials.find_copies([("a", one), ("b", other)]) if copy.is_proof)
    assert (copy.original, copy.repeat) == (("a", 2), ("b", 4))
