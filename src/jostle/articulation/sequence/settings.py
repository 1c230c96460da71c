"""The thresholds of finding links in a sequence."""

from dataclasses import dataclass, field

import numpy as np

from jostle.articulation.relations import JointSettings
from jostle.articulation.sequence.solids import SolidSettings
from jostle.motion.groups import GroupSettings
from jostle.motion.limbs import LimbSettings
from jostle.sensing.tracking import TrackingSettings


@dataclass(frozen=True)
class LinkSettings:
    """Pixels are those of a picture whose long side is 640."""

    tracking: TrackingSettings = field(default=TrackingSettings())
    groups: GroupSettings = field(default=GroupSettings())
    limbs: LimbSettings = field(default=LimbSettings())
    solids: SolidSettings = field(default=SolidSettings())
    joints: JointSettings = field(default=JointSettings())
    stride: float = 4.0
    """In [px] that the fastest things move from one keyframe to the next."""
    keyframes: int = 160
    """Beyond these the stride grows. A long film has up to twice as many."""
    drift: float = 0.7
    """In [px]: a track with no greater error moves with a body."""
    core: float = 0.65
    """Merit from which a track may start a link. Halfway to the border is the wrist, not the fingers."""
    pure: float = 0.88
    """Merit from which a track is on no fingertip either."""
    noise: float = 0.35
    """In [px]: the error that is left to a good track of a link..."""
    play: float = 0.05
    """...and the share of its travel that comes on top, as tracks drift and joints are loose."""
    least_tracks: int = 10
    least_corners: float = 6.0
    """Of a link. Edges alone fit many joints."""
    least_steps: float = 6.0
    """For which a track that lay still must move, to show that a thing was left alone."""
    least_contrast: float = 3.0
    """A link's travel as a multiple of its error. A hand's is less, unless it holds on tight."""
    hinge_contrast: float = 7.0
    slide_contrast: float = 14.0
    """The same, for a link that is never seen let go of."""
    later_contrast: float = 8.5
    """The same, for links after the first: the scraps that a link leaves also seem hinged to it."""
    looseness: float = 2.8
    later_looseness: float = 1.2
    """In [px]: the usual error of a body on its joint. A base that is nudged a little adds to it."""
    later_merit: float = 0.85
    """Of such a link, if nothing vouches for it: the hand on a link is hinged to it too."""
    hand: float = 140.0
    """In [px]: how far a hand near the camera reaches into the picture."""
    askew: float = np.radians(30)
    """Two hinges are one if they are no more askew than this in [rad]..."""
    touch: float = 30.0
    """...and this near each other in [px]."""
    least_turn: float = np.radians(10)
    least_travel: float = 3.5
    """In [px], as a root mean square about a track's middle. Any thing rocks a little when touched."""
    lasting: float = 0.8
    """Share of the keyframes that must show a link that nothing vouches for. Hands come and go."""
    minor: float = 0.04
    """Share of the best link's gain, below which another is a reflection, a shadow or a cable."""
    reach: float = 80.0
    """In [px]: the gap up to which one patch may hang on another. A hand may hide the joint."""
    grounded: float = 1.12
    """A joint to the background counts this much more: two drawers slide on each other too."""
    aligned_tilt: float = np.radians(50)
    """A link that turns farther out of the picture does not keep its look, and is not aligned to it."""
    most_links: int = 12
    tries: int = 5
    """Patches that are tried for each link."""
