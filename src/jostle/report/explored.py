"""What `explore` reports."""

from collections.abc import Mapping

from jostle.library import Library
from jostle.report.charts import coverage_dial, force_chart
from jostle.report.drawing import shortened, view_thumbnail
from jostle.report.jointed import joints_table
from jostle.report.linkage import draw_linkage
from jostle.report.looks import draw_look, draw_push
from jostle.report.page import Card, Section, embedded, embedded_svg
from jostle.report.tables import Table, counted
from jostle.robot.events import Event, Exploration, Finished, Jointed, Observed, Pushed, Recognised
from jostle.runtime.arrays import Rgb

_VERBS = {"pushed": "Pushed", "slid": "Slid from above", "blocked": "Blocked"}


class Journal:
    """A listener that draws each push as it happens. Its sections are there however the run ended."""

    def __init__(self) -> None:
        self._exploration = Exploration(0, (), 0)
        self._look: Observed | None = None
        self._waiting: Pushed | None = None
        self._pushes: list[tuple[Pushed, list[str], str]] = []
        self._recognised: dict[int, Recognised] = {}
        self._jointed: dict[int, Jointed] = {}

    def __call__(self, event: Event) -> None:
        match event:
            case Pushed():
                self._waiting = event
            case Observed():
                self._close_push(event)
                self._look = event
            case Recognised():
                self._recognised[event.thing] = event
            case Jointed():
                self._jointed[event.thing] = event
            case Finished():
                self._close_push(None)
                self._exploration = event.exploration

    def sections(self, library: Library) -> list[Section]:
        return [self.names(), self.objects(library), *self.joints(), self.pushes()]

    def last_picture(self) -> Rgb | None:
        """The last look, with the names of the things."""
        captions = {thing: shortened(name) for thing, name in self._names().items()}
        return None if self._look is None else draw_look(self._look, captions, captions)

    def names(self, title: str = "The table at the end", remarks: Mapping[int, str] | None = None) -> Section:
        """`remarks` are by the id of the thing."""
        rows = []
        for entry in self._exploration.objects:
            seen = self._recognised.get(entry.thing)
            score = f"{seen.matches[0].score:.2f}" if seen and seen.matches and not entry.new else "new"
            pushes = sum(push.thing == entry.thing for push, *_ in self._pushes)
            rows.append([entry.name, score, pushes, *([remarks[entry.thing]] if remarks else [])])
        table = Table(["Object", "Score", "Pushes", *(["Truth"] if remarks else [])], rows)
        picture = self.last_picture()
        cards = (
            [] if picture is None else [Card("Last look", [embedded(picture)]), Card("Names", [], [table])]
        )
        summary = (
            f"{counted(len(rows), 'object')}. Things that would not move: {self._exploration.immovable}."
        )
        return Section(title, summary, cards)

    def objects(self, library: Library, remarks: Mapping[int, str] | None = None) -> Section:
        cards = []
        for entry in self._exploration.objects:
            views = library.views(entry.name)
            dial = embedded_svg(coverage_dial(entry.coverage, views))
            text = f"{counted(len(views), 'view')}, {entry.coverage:.0%} of the way round."
            title = f"{entry.name}: {remarks[entry.thing]}" if remarks else entry.name
            cards.append(Card(title, [dial, *(embedded(view_thumbnail(view)) for view in views)], [text]))
        summary = "Each object's views. The dial shows its coverage, with a dot for each view of known pose."
        return Section("Objects", summary, cards, "small")

    def joints(self) -> list[Section]:
        """None if no joint was found."""
        cards = []
        for entry in self._exploration.objects:
            if event := self._jointed.get(entry.thing):
                found, values = event.articulation, event.articulation.joints[0].values
                ends = sorted({int(values.argmin()), int(values.argmax())})
                pictures = [embedded(draw_linkage(event.frames[n].rgb.copy(), found, n)) for n in ends]
                cards.append(Card(entry.name, pictures, [joints_table(found)]))
        summary = "Parts that kept to one joint, whichever was pushed, at the two ends of the range seen."
        return [Section("Joints", summary, cards, "rows")] if cards else []

    def pushes(self, title: str = "Pushes") -> Section:
        names = self._names()
        cards = [
            Card(f"Push {push.number}: {names.get(push.thing, f'thing {push.thing}')}", pictures, [text])
            for push, pictures, text in self._pushes
        ]
        summary = "Before; after, with what moved; and for a robot, its hand's path and the force."
        return Section(title, summary if cards else "None was needed.", cards, "rows")

    def _names(self) -> dict[int, str]:
        return {entry.thing: entry.name for entry in self._exploration.objects}

    def _close_push(self, after: Observed | None) -> None:
        push, self._waiting = self._waiting, None
        if push is None or self._look is None:
            return
        if len(push.outcome.path) == 0:  # A person's, or one that never began.
            looks = (
                [] if after is None else [draw_look(look, after.moved, {}) for look in (self._look, after)]
            )
            self._pushes += [(push, list(map(embedded, looks)), _story(push, after))] * bool(looks)
            return
        pictures = [draw_push(self._look, push.thing, push.outcome)]
        pictures += [] if after is None else [draw_look(after, after.moved, {})]
        links = [*map(embedded, pictures), embedded_svg(force_chart(push.outcome))]
        self._pushes.append((push, links, _story(push, after)))


def _story(push: Pushed, after: Observed | None) -> str:
    contacts = push.outcome.contacts
    text = _VERBS[push.outcome.result] + (
        f" after {counted(contacts, 'contact')} on the way down" * bool(contacts)
    )
    if after is None:
        return f"{text}. The run ended before the next look."
    others = len(set(after.moved) - {push.thing})
    result = "It moved" if push.thing in after.moved else "It was not seen to move"
    return f"{text}. {result}." + f" {counted(others, 'other thing')} moved." * bool(others)
