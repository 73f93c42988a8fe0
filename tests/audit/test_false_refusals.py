"""Seeded simulations of honest studies, of which each guard may refuse under 1%.

The guards' thresholds were chosen with the tests' seeds in view. As a script, this runs five times as many other ones.
"""

from io import BytesIO

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from hbench import HbenchError, Signal
from hbench.kinds.eeg import duplicates, giveaways, scales, shared_trials
from hbench.kinds.reading import slips
from hbench.kinds.reading.labels import WHERE
from hbench.kinds.reading.spec import Spec
from hbench.kinds.retrieval.duplicates import find_copies as copies_of_signals
from hbench.kinds.touch.duplicates import find_copies as copies_of_images


def design(random, classes=None):
    """Each trial's subject and class, in random order, in turn or in blocks."""
    subjects, trials = random.choice([3, 5, 10, 20]), random.choice([12, 24, 48, 120])
    classes, places = classes or random.choice([2, 2, 3, 4]), np.arange(trials)
    orders = [places % classes, places * 2 * classes // trials % classes]
    order = random.integers(3)
    labels = [random.permutation(orders[0]) if order == 2 else orders[order] for _ in range(subjects)]
    return np.arange(subjects * trials) // trials, np.concatenate(labels)


def features(random, subject, y):
    """Effects run from none to the ten standard deviations of closing the eyes."""
    shape = (len(y), random.choice([1, 2, 3, 6, 18]))
    effect = random.choice([0, 1, 2, 3, 4, 5, 6, 10]) * y[:, None]
    bell = random.normal(effect + random.choice([0, 2]) * random.normal(size=subject[-1] + 1)[subject, None], 1, shape)
    counts = random.poisson(random.choice([0.5, 3, 10]) + effect, shape)
    forms = [bell, bell.round(1), np.exp(bell / 3), counts, np.c_[counts, counts / 3, counts.sum(axis=1)]]
    return forms[random.integers(len(forms))].astype(np.float32)


def waveforms(random, subject, y):
    """Evoked responses, steady states with harmonics, coded flicker and spikes, in white or drifting noise."""
    time, shape = np.arange(128) / 128, (len(y), random.choice([1, 4]), 128)
    steady = sum(np.sin(2 * np.pi * k * (8 + 0.7 * y[:, None]) * time + y[:, None]) / k for k in (1, 2, 3))
    responses = [(1 + y[:, None]) * np.hanning(128) ** 8, steady, random.normal(size=(y.max() + 1, 128))[y]]
    noise = random.normal(size=shape)
    noise = [noise, noise.cumsum(axis=2) / 5, noise + noise[..., :1].cumsum(axis=0)][random.integers(3)]
    X = random.choice([0, 0.5, 1, 3]) * responses[random.integers(3)][:, None] * random.uniform(0.3, 1, (shape[1], 1))
    X = (X + noise) * random.lognormal(0, 0.5, subject[-1] + 1)[subject, None, None]
    return (random.poisson(0.02 * (1 + y[:, None, None]), shape) if random.random() < 0.1 else X).astype(np.float32)


def by_subject(subject, X):
    return [(str(name), X[subject == name]) for name in np.unique(subject)]


def trials_refused(random, make, classes=None):
    subject, y = design(random, classes)
    X, screen = make(random, subject, y), giveaways.Screen()
    copies = duplicates.find_copies(screen.watch(by_subject(subject, X)))
    inputs = screen.found(pl.DataFrame({"subject": subject, "ps": y}).cast(pl.String)).values()
    sizes = {name: scales.sizes_of(trials) for name, trials in by_subject(subject, X)}
    odd = scales.odd_features(sizes, ["x"] * X.shape[1]) if X.ndim == 2 else scales.odd_waveforms(sizes)
    return {
        "gives a label away": any(why.is_proof for why in inputs),
        "copies": any(copy.is_proof for copy in copies),
        "another scale": any(odd),
    }


def transfer_refused(random):
    subject, y = design(random, 2)
    X = random.choice([features, waveforms])(random, subject, y)
    sides = [[trials for _, trials in by_subject(subject, X)][start::2] for start in (0, 1)]
    sizes = (np.array(list(map(scales.input_sizes, side))) for side in sides)
    outlines = (np.concatenate(list(map(shared_trials.outlines, side))) for side in sides)
    return {"other units": any(scales.in_other_units(*sizes)), "left out": shared_trials.nearly_equal(*outlines).any()}


def labels_refused(random):
    """Up to 40 numbered stimuli, of whose trials a tenth are rejected, and now and then most of a subject's."""
    classes, subjects = random.choice([2, 4, 11, 12, 40]), random.choice([5, 10, 30])
    rows = np.arange(subjects * classes * max(6, 40 // classes))
    subject = rows * subjects // len(rows)
    kept = random.random(len(rows)) > random.choice([0.1, 0.6], subjects, p=[0.95, 0.05])[subject]
    table = pl.DataFrame({"subject": subject, "ps": rows % classes, WHERE: rows}).filter(kept).cast(pl.String)
    try:
        is_asked = bool(slips.require_classes(Spec(), table, "ps", ""))
    except HbenchError:
        is_asked = True
    return {
        "ratings": is_asked,
        "slips": any(any(slips.possible_slips(Spec(), table, one)) for one in ("subject", "ps")),
    }


def frames_refused(random):
    """Half are nearly blank. Each session has its own light and dust, and a simulated sensor has no dust or noise."""
    down, across = np.mgrid[:72, :96]
    sensor = 90 + across / 2 + down / 3 - 60 * ((down % 12 < 3) & (across % 12 < 3))
    noise = random.choice([0, 0.3, 1, 3])
    dust = gaussian_filter(random.normal(0, random.choice([0, 4, 8]) * (noise > 0), (3, 72, 96)), (0, 1, 1))
    sessions = sensor + dust + random.normal(0, 3, (3, 1, 1))
    form, frames = random.choice(["PNG", "JPEG"]), {}
    for number in range(16):
        imprint = random.choice([0, 2, 40, 80]) * gaussian_filter(random.normal(size=(72, 96)), 2)
        pixels = sessions[min(number // 2, 2) if number < 4 else 2] + imprint + random.normal(0, noise, (72, 96))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(saved := BytesIO(), form)
        frames[str(number)] = Image.open(saved).convert("RGB")
    return {"copies": any(copy[2].is_proof for copy in copies_of_images(frames.items(), {n: n for n in frames}))}


def vibrations_refused(random):
    """A designer's ramps, sweeps and rhythms, each with its reversed twin."""
    time, signals = np.arange(1000) / 2000, {}
    for number, pitch in enumerate(random.permutation([60, 100, 170, 250])[:3]):
        carriers = [np.sin(2 * np.pi * pitch * time * (1 + sweep * time)) for sweep in (0, 1)]
        carrier = [*carriers, np.convolve(random.normal(size=1000), np.hanning(8), "same")][random.integers(3)]
        wave = carrier * [time, random.random(10).repeat(100), time**3][random.integers(3)]
        signals |= {f"up {number}": Signal.of(wave, 2000), f"down {number}": Signal.of(0.8 * wave[::-1], 2000)}
    return {"copies": any(copy[2].is_proof for copy in copies_of_signals(signals))}


STUDIES = {
    "features": (600, lambda random: trials_refused(random, features)),
    "waveforms": (300, lambda random: trials_refused(random, waveforms, random.choice([2, 6, 12]))),
    "transfer": (300, transfer_refused),
    "labels": (300, labels_refused),
    "frames": (200, frames_refused),
    "vibrations": (200, vibrations_refused),
}


def refusals(study, seeds):
    return pl.DataFrame([study(np.random.default_rng(seed)) for seed in seeds]).sum().row(0, named=True)


@pytest.mark.parametrize("name", STUDIES)
def test_each_guard_refuses_under_one_honest_study_in_a_hundred(name):
    count, study = STUDIES[name]
    assert max(refusals(study, range(count)).values()) < count / 100


if __name__ == "__main__":
    for name, (count, study) in STUDIES.items():
        print(f"{name}, of {5 * count} studies: {refusals(study, range(10**6, 10**6 + 5 * count))}", flush=True)
