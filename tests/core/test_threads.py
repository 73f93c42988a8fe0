import threading

import pytest

from hbench._util.threads import in_threads, one_ahead


@pytest.mark.parametrize("share", ["1", "4", "0", "4,2", ""])
def test_results_keep_their_order_on_any_share_of_the_cores(monkeypatch, share):
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert list(in_threads(str, range(50))) == [str(number) for number in range(50)]
    assert list(one_ahead(str, [[1, 2], [], [3]])) == [["1", "2"], [], ["3"]]


def test_the_next_batch_is_decoded_meanwhile_and_no_later_one():
    started = [threading.Event() for _ in range(3)]
    batches = one_ahead(threading.Event.set, ([event] for event in started))
    next(batches)
    assert started[1].wait(60) and not started[2].is_set()
