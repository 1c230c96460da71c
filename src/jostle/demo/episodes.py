"""Seeded tables in the simulator, one by one or as a batch."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from jostle.demo.truth import Referee
from jostle.formats.staging import StagedFolder
from jostle.library import Library
from jostle.report.narration import exploration_record
from jostle.report.outputs import Wanted
from jostle.report.records import Record
from jostle.report.reporters import reporters
from jostle.robot import exploring
from jostle.robot.protocols import Robot
from jostle.robot.stages import Stages
from jostle.runtime.batch import Batch
from jostle.runtime.errors import InputError, JostleError
from jostle.sim.gadgets import gadgets
from jostle.sim.groceries import groceries
from jostle.sim.humanoid import Humanoid
from jostle.sim.mesh import Mesh
from jostle.sim.opengl import MujocoRenderer
from jostle.sim.rendering import render
from jostle.sim.scenes import pick


@dataclass(frozen=True)
class Simulation:
    """What is put before the humanoid, and how it is drawn."""

    scans: Sequence[Mesh] | None = None
    """With None, generated groceries."""
    jointed: bool = False
    """Whether a hinged tool and a drawer take the place of half of the things."""
    mujoco: bool = False

    def build(self, seed: int) -> tuple[Robot, Referee]:
        meshes = pick(self.scans or groceries(), seed)
        if self.jointed:
            meshes = [*gadgets(seed), *meshes[len(meshes) // 2 :]]
        humanoid = Humanoid(meshes, seed, renderer=MujocoRenderer() if self.mujoco else render)
        return humanoid.robot, Referee(humanoid.truth)


class EpisodeResult(NamedTuple):
    record: Record
    library: bytes
    files: dict[Path, bytes]


@dataclass(frozen=True)
class Episode:
    """What a worker does with a seed. It touches none of the user's files, so it may be run twice."""

    library: bytes
    """The content of the one to start from."""
    simulation: Simulation
    only_recognise: bool
    stages: Stages
    wanted: Wanted

    def __call__(self, seed: int) -> EpisodeResult:
        robot, referee = self.simulation.build(seed)
        run = exploring.recognise if self.only_recognise else exploring.explore
        with TemporaryDirectory(prefix="jostle-") as name, Library.from_bytes(self.library) as library:
            out = Path(name)
            with reporters(
                self.wanted._replace(out=self.wanted.out and out), library, lambda _: None
            ) as listeners:
                result = run(robot, library, listeners=[referee, *listeners], stages=self.stages, seed=seed)
            files = {
                path.relative_to(out): path.read_bytes() for path in out.rglob("[!.]*") if path.is_file()
            }
            record = {"seed": seed} | exploration_record(result) | {"truth": asdict(referee.verdict(result))}
            return EpisodeResult(record, b"" if self.only_recognise else library.as_bytes(), files)


def run_episodes(episode: Episode, seeds: range, library_path: Path, batch: Batch) -> Iterator[Record]:
    """A record of each, in order. What one learned goes to a new library, named like `library_path`."""
    paths = {seed: library_path.with_stem(f"{library_path.stem}-{seed}") for seed in seeds}
    if not episode.only_recognise and (taken := next(filter(Path.exists, paths.values()), None)):
        raise InputError(f"{taken} already exists. Remove it, or start from another --seed.")
    if not library_path.parent.is_dir():
        raise InputError(f"The folder of {library_path} does not exist. Check the path.")
    work = batch.workers.running(episode)

    def attempt(seed: int) -> EpisodeResult:
        try:
            return work(seed)
        except JostleError as error:
            raise InputError(f"Seed {seed}: {error}") from error

    for record, library, files in batch.map(attempt, seeds, "Exploring", len(seeds)):
        if library:
            paths[record["seed"]].write_bytes(library)
            record["library"] = str(paths[record["seed"]])
        if episode.wanted.out is not None:
            _unpack(files, StagedFolder(episode.wanted.out, f"seed-{record['seed']}"), library_path)
        yield record


def _unpack(files: dict[Path, bytes], folder: StagedFolder, spared: Path) -> None:
    for name, content in files.items():
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.path / name).write_bytes(content)
    folder.publish([spared])
