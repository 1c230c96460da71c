import itertools
import threading

import pytest

from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError
from jostle.runtime.parallel import ordered_map


def test_results_keep_their_order_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(item):
        assert item == 1 or second_done.wait(30)
        second_done.set()
        return item

    assert list(ordered_map(work, range(20), jobs=2)) == list(range(20))


def test_map_reads_only_a_little_ahead():
    items = itertools.count()
    assert next(ordered_map(str, items, jobs=2)) == "0"
    assert next(items) < 10


@pytest.mark.parametrize("jobs", [1, 3])
def test_batch_names_bad_items_and_does_the_rest(jobs):
    def halve(number):
        if number % 2:
            raise InputError(f"{number} is odd")
        return number // 2

    told = []
    batch = Batch(told.append, jobs)
    assert list(batch.map(halve, range(5), "Halving", 5)) == [0, 1, 2]
    assert told == batch.problems == ["1 is odd", "3 is odd"]


def test_batch_does_not_hide_a_bug():
    with pytest.raises(ZeroDivisionError):
        list(Batch(print, 2).map(lambda number: 1 / number, [1, 0], "Dividing", 2))
