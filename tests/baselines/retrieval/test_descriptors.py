import numpy as np
import pytest
from hypothesis import given, strategies as st

from baselines.retrieval.toy_data import pulses
from hbench.core.inputs import Signal
from hbench_baselines.retrieval.descriptors import describe, describe_all
from hbench_baselines.retrieval.waveforms import resample


@pytest.mark.parametrize("rate", [1000, 8000, 44_100, 48_000])
def test_pace_strength_and_pitch_are_measured_at_any_rate(rate):
    found = describe(pulses(4, 0.5, 200, rate, seconds=3), rate)
    assert np.exp(found["rhythm.period"]) == pytest.approx(0.25, rel=0.03)
    assert np.exp(found["rhythm.rate_10"]) == pytest.approx(4.2, rel=0.03)
    assert found["strength.peak"] ** 2 == pytest.approx(0.5 / 2**0.5, rel=0.03)
    assert found["strength.above_0.3"] == pytest.approx(0.5, abs=0.06)
    assert 100 * 2 ** found["pitch.centre"] == pytest.approx(200, rel=0.03)


def test_gravity_is_not_vibration():
    samples = pulses(4, 0.5, 200)
    assert describe(samples + np.float32(9.81), 8000) == pytest.approx(describe(samples, 8000), abs=0.02)


def test_a_fading_pulse_is_told_from_a_swelling_one():
    fading = (pulses(1e-9, 1, 200, seconds=3) * (1 - np.arange(24_000) / 8000 % 1)).astype(np.float32)
    assert describe(fading, 8000)["shape.attack_60"] > 0.25 > -0.25 > describe(fading[::-1], 8000)["shape.attack_60"]


@given(st.integers(0, 3000), st.integers(20, 96_000), st.sampled_from([0, 1e-30, 1e-4, 1, 3e4]))
def test_every_signal_has_the_same_finite_descriptors(length, rate, scale):
    samples = (np.random.default_rng(length).normal(size=length) * scale).astype(np.float32)
    found = describe(samples, rate)
    assert found.keys() == describe(pulses(4, 0.5, 200), 8000).keys()
    assert np.isfinite(list(found.values())).all()


@given(st.integers(100, 96_000), st.sampled_from([4000, 16_000, 24_000]))
def test_resampling_keeps_the_duration(rate, target):
    assert len(resample(np.zeros(rate // 10, np.float32), rate, target)) / target == pytest.approx(
        rate // 10 / rate, rel=0.005
    )


def test_a_signal_is_decoded_once_and_not_kept_in_memory(empty_home):
    loads = []
    signal = Signal(lambda: loads.append(1) or pulses(4, 0.5, 200), 8000, "digest")
    np.testing.assert_array_equal(describe_all([signal, signal])[1:], describe_all([signal]))
    assert loads == [1]
    assert "samples" not in vars(signal)
