"""At which stage of a search an object was lost."""

import numpy as np

from jostle.recognition.finding import Finding
from jostle.recognition.gallery import Gallery
from jostle.recognition.results import Explanation, Stage
from jostle.recognition.winners import choose_winners, shared_area


def explain_finding(finding: Finding, gallery: Gallery, name: str, min_score: float) -> Explanation:
    """`finding` must hold the candidates of every score."""
    views = [view for view, other in enumerate(gallery.names) if other == name]
    matches, votes, places = (
        int(np.isin(stage, views).sum())
        for stage in (finding.matched_views, finding.voted_views, finding.places.views)
    )
    candidates = sorted((c for c in finding.candidates if c.view in views), key=lambda c: -c.score)
    passed = [c for c in candidates if c.score >= min_score]
    winners = choose_winners([c for c in finding.candidates if c.score >= min_score], gallery.names)
    rivals = {
        w.name for w in winners if w.name != name and any(shared_area(w.hull, c.outline) for c in passed)
    }
    best = f"The best is {candidates[0].score:.2f}." if candidates else ""
    lost_to = (
        f"It competes with {', '.join(sorted(rivals))}."
        if rivals and name not in {w.name for w in winners}
        else ""
    )
    stages = (
        Stage("corners", len(finding.scene.pixels), "Corners in the picture. A dark or blurred one has few."),
        Stage("matches", matches, "Patches at those corners that resemble the object's."),
        Stage("votes", votes, "Matches whose size does not contradict the depth."),
        Stage("places", places, "Places on which its votes agree, among the best of all objects'."),
        Stage(
            "alignment",
            len(candidates),
            "Places at which its print fits the picture, at a size that depth allows.",
        ),
        Stage("score", len(passed), f"Places that score {min_score:g} or more. {best}".strip()),
        Stage(
            "winners",
            sum(w.name == name for w in winners),
            f"Places where nothing fits better. {lost_to}".strip(),
        ),
    )
    return Explanation(name, stages)
