"""Seeded tables of the scans in scans_hope and scans_ycb, for the other benchmarks.

scans = load(data)
table = table_with(scans["milk"], scans, seed=0)      # The milk is objects[0], and label 1.
before = table.photograph(seed=0)                     # .frame, .labels, .T_camera_objects
after = table.pushed(0, x=0.05, yaw=0.7).photograph(seed=0, number=1)
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from jostle.geometry.transforms import rotation_from_vector
from jostle.runtime.errors import InputError
from jostle.sim.mesh import Mesh
from jostle.sim.scans import load_scans
from jostle.sim.tabletop import Tabletop

PRINTED = (
    "alphabet_soup", "bbq_sauce", "butter", "chocolate_pudding", "cookies", "cream_cheese", "ketchup",
    "macaroni_and_cheese", "milk", "orange_juice", "popcorn", "salad_dressing", "tomato_sauce",
    "master_chef_can", "cracker_box", "sugar_box", "tomato_soup_can", "mustard_bottle", "tuna_fish_can",
    "pudding_box", "gelatin_box", "potted_meat_can", "bleach_cleanser", "windex_bottle", "rubiks_cube",
    "a_colored_wood_blocks",
)  # fmt: skip
"""Model-labelled: packages with a label, and the cube. Every other scan counts as plain."""

MIN_VISIBLE = 0.7
"""Share of the chosen object that other things must leave in sight."""


@cache
def load(data: Path) -> dict[str, Mesh]:
    """All 55 scans by name. The groceries of scans_hope, stored on their backs, are stood up."""
    upright = rotation_from_vector(np.array([np.pi / 2, 0, 0]))
    hope = [m if m.name == "bbq_sauce" else m.turned(upright) for m in load_scans(data / "scans_hope")]
    return {mesh.name: mesh for mesh in [*hope, *load_scans(data / "scans_ycb")]}


def table_with(
    mesh: Mesh,
    scans: Mapping[str, Mesh],
    seed: int,
    others: int = 5,
    later: Callable[[Tabletop], Sequence[Tabletop]] = lambda table: (),
) -> Tabletop:
    """A table with `mesh` as its first object, among `others` scans.

    That object is in sight and clear of the rest, also in each of the tables that `later` makes of this one.
    """
    rest = [other for other in scans.values() if other is not mesh]
    for attempt in count(1000 * seed):
        chosen = np.random.default_rng(attempt).choice(len(rest), others, replace=False)
        try:
            table = Tabletop.scattered([mesh, *(rest[i] for i in chosen)], attempt)
        except InputError:  # They did not fit.
            continue
        tables = [table, *later(table)]
        if not any(t.collides(0) for t in tables) and min(t.visible_share(0) for t in tables) >= MIN_VISIBLE:
            return table
    raise AssertionError
