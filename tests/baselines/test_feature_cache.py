import numpy as np

from hbench_baselines.feature_cache import cached_features


def test_each_input_is_computed_once_and_no_damaged_byte_is_ever_served(empty_home):
    computed = []

    def features():
        return cached_features("double", [3, 3], ["three"] * 2, lambda xs: computed.extend(xs) or [np.array([6.0])])

    assert features() == features() == [6, 6] and computed == [3]
    [path] = (empty_home / "features").glob("*/*")
    intact = path.read_bytes()
    for place in range(len(intact)):
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 0xFF]) + intact[place + 1 :])
        assert features() == [6, 6]
    assert len(computed) > len(intact) / 2
