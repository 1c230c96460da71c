"""From frames to named objects in a library."""

from jostle.discovery.learning import learn_moved
from jostle.discovery.results import LearnedObject, Sighting

__all__ = ["LearnedObject", "Sighting", "learn_moved"]
