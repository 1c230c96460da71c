from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.segmentation.cut import CutSettings, cut_out
from jostle.segmentation.segments import Segments

COUNT = 7
CHAIN = Segments(
    labels=np.ones((1, COUNT), int),
    patches=np.arange(1, COUNT + 1)[None],
    borders=np.array([np.arange(1, COUNT), np.arange(2, COUNT + 1)]),
)


@given(st.lists(st.integers(-9, 9), min_size=COUNT, max_size=COUNT))
def test_no_other_region_has_more_evidence_for_its_border(values):
    evidence = np.array(values, float)

    def worth(chosen):
        return evidence[chosen].sum() - 3 * np.diff(chosen).sum()

    (found,) = cut_out(CHAIN, evidence[None], CutSettings(stiffness=3, min_evidence=1))
    assert worth(found) == pytest.approx(
        max(worth(np.array(c)) for c in product([False, True], repeat=COUNT))
    )
