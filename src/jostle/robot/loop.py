"""The loop, whoever's hand it is: choose, move, look again, learn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar

from jostle.robot.events import Event, Exploration, ExploredObject, Finished, Listener
from jostle.robot.stages import Stages

Task = TypeVar("Task")
News = TypeVar("News")
News_contra = TypeVar("News_contra", contravariant=True)


class Study(Protocol[News_contra]):
    """What the moves are for."""

    def notice(self, news: News_contra, /) -> None: ...

    def objects(self) -> list[ExploredObject]: ...


class Loop(ABC, Generic[Task, News]):
    """`News` is what one look showed."""

    study: Study[News]

    def __init__(self, listeners: Iterable[Listener], stages: Stages) -> None:
        self.stages, self._listeners, self._pushes = stages, list(listeners), 0

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def until_done(self) -> Exploration:
        try:
            self._run()
        finally:
            result = Exploration(self._pushes, tuple(self.study.objects()), self._immovable())
            self.emit(Finished(result))
        return result

    @abstractmethod
    def _run(self) -> None:
        """Take a first look, and `_work`."""

    def _work(self) -> None:
        while self._pushes < self.stages.max_pushes and (task := self._next_task()):
            self.study.notice(self._carry_out(task))

    def _immovable(self) -> int:
        return 0

    @abstractmethod
    def _next_task(self) -> Task | None: ...

    @abstractmethod
    def _carry_out(self, task: Task) -> News: ...
