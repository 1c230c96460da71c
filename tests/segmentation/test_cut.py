from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.segmentation.cut import CutSettings, Cutter
from jostle.segmentation.segments import Segments

COUNT, PATCH = 7, 4
CELLS = np.arange(COUNT * PATCH)
CHAIN = Segments(labels=np.ones((1, len(CELLS)), np.int32), roots=CELLS[None].astype(np.int32))


@given(st.lists(st.integers(-9, 9), min_size=COUNT, max_size=COUNT))
def test_no_other_region_has_more_evidence_for_its_border(values):
    evidence = np.array(values, float)

    def worth(chosen):
        return evidence[chosen].sum() - 3 * np.diff(chosen).sum()

    cutter = Cutter(CHAIN, CELLS, CutSettings(stiffness=3, min_cut=1))
    found = cutter.cut_out(evidence.repeat(PATCH) / PATCH)[::PATCH]
    assert worth(found) == pytest.approx(
        max(worth(np.array(c)) for c in product([False, True], repeat=COUNT))
    )
