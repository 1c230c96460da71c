"""An exploration with the listeners that make its outputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jostle.library import Library
from jostle.report.explored import Journal
from jostle.report.look_labels import LookLabeller
from jostle.report.outputs import Outputs, Wanted
from jostle.report.viewer_pushes import PushViewer
from jostle.robot.events import Event, Finished, Listener


@contextmanager
def reporters(
    wanted: Wanted, library: Library, tell: Callable[[str], None], inputs: Sequence[Path] = ()
) -> Iterator[list[Listener]]:
    """What was learned before an error is reported too."""
    with Outputs(wanted, library, inputs, tell) as outputs:
        journal = Journal()

        def write_page(event: Event) -> None:
            if isinstance(event, Finished):
                outputs.write_page("jostle explore", journal.sections(library))

        listeners: list[Listener] = [] if outputs.viewer is None else [PushViewer(outputs.viewer)]
        if outputs.dataset is not None:
            listeners += [journal, write_page, LookLabeller(library, outputs.dataset.add_labels)]
        yield listeners
